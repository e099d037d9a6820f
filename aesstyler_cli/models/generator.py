"""The generator, in the order of the paper's figure: encoder, phase 1, phase 2, phase 3, decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models import patches
from aesstyler_cli.models.bands import Equaliser, Spectrum, spectrum
from aesstyler_cli.models.codebook import Codebook
from aesstyler_cli.models.colour import Palette, palette, tones, washes
from aesstyler_cli.models.decoder import Decoder
from aesstyler_cli.models.encoder import ENCODERS
from aesstyler_cli.models.layers import channels_last, resized, rows, statistics
from aesstyler_cli.models.tanet import TAP_WIDTHS
from aesstyler_cli.models.usaesa import ChannelAttention, SpatialAttention, appeal, joined

_RIM = 8  # pixels mirrored around a photo and cut off again, which hide the convolutions' padding
_CODE = 128
_FAVOUR = 0.015  # what a standard deviation of appeal is worth, in cosines of fit


@dataclass(frozen=True, kw_only=True)
class Architecture:
    encoder: str = "slim"
    widths: tuple[int, ...] = (16, 48, 96)  # the decoder's, from half size down
    attended: int = 1  # how many of the encoder's deepest levels go through phases 2 and 3
    keys: int = 256  # the most that phase 3 samples from a style
    codebook: bool = True  # without it, a style's own aesthetic features stand in for the entry's
    phase1: bool = True
    phase2: bool = True
    phase3: bool = True


class Analysis(NamedTuple):
    """What the frozen networks make of a style."""

    palette: Palette
    spectrum: Spectrum
    tones: Tensor  # a row for each patch
    levels: list[Tensor]  # Fs
    aesthetic: list[Tensor]  # Fa
    universal: list[Tensor]  # Fu
    patches: patches.Patches


class Style(NamedTuple):
    """All that painting needs of a style."""

    palette: Palette
    spectrum: Spectrum
    tones: Tensor  # a row for each patch
    patches: patches.Patches
    favour: Tensor  # for each patch, from the codebook
    memories: list[tuple[Tensor, Tensor]]  # phase 3's keys and values, for each attended level
    cells: Tensor  # Fas at 1/8 size, a row for each patch
    code: Tensor


class Generator(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = ENCODERS[architecture.encoder]()
        widths = self.encoder.widths
        self.attended = range(len(widths) - architecture.attended, len(widths))
        self.multiple = 2 ** (len(widths) + 1)  # of which the sides of a network's input must be
        self.phase1 = nn.ModuleList(ChannelAttention(width, width, min(width, widths[1])) for width in TAP_WIDTHS)
        self.merge = nn.Conv2d(sum(TAP_WIDTHS), widths[1], 1)
        self.phase2 = nn.ModuleList(ChannelAttention(widths[1], widths[i], widths[i]) for i in self.attended)
        self.phase3 = nn.ModuleList(
            SpatialAttention(sum(widths[: i + 1]), widths[i], architecture.keys) for i in self.attended
        )
        self.summary = nn.Linear(2 * sum(widths), _CODE)
        self.boldness = nn.Linear(1, _CODE, bias=False)
        guide_widths = [2 * widths[i] + (widths[i] + 7) * (i == 1) for i in self.attended]
        self.decoder = Decoder(architecture.widths, guide_widths, _CODE)
        self.equaliser = Equaliser()

    def _keys(self, picture: Tensor, levels: list[Tensor]) -> Tensor:
        groups = patches.describe(picture, levels, self.architecture.encoder == "slim")
        return patches.keys(groups, *patches.scales(groups))

    @torch.no_grad()
    def analyse(
        self, style: Tensor, aesthetic: list[Tensor], codebook: Codebook, opacity: Tensor | None = None
    ) -> Analysis:
        levels = [level.float() for level in self.encoder(style)]
        universal = codebook.taps(codebook.nearest(statistics(levels))) if self.architecture.codebook else aesthetic
        with torch.autocast(style.device.type, enabled=False):
            coarse = tones(style)
            cut = patches.cut(style - resized(coarse, style.shape[2:]), self._keys(style, levels), opacity)
            colours = palette(style, opacity)
            contrast = spectrum(style, colours, opacity)
        return Analysis(colours, contrast, rows(coarse)[0].contiguous(), levels, aesthetic, universal, cut)

    def enhance(self, tap: int, universal: Tensor, aesthetic: Tensor) -> Tensor:
        """Phase 1, at one of the five taps."""
        return self.phase1[tap](universal, aesthetic) if self.architecture.phase1 else aesthetic

    def prepare(self, style: Analysis) -> Style:
        """Phases 1 and 2, and the style's side of phase 3."""
        guided, favour = list(style.levels), torch.zeros_like(style.patches.allowed)
        if self.architecture.phase2:
            taps = list(map(self.enhance, range(len(TAP_WIDTHS)), style.universal, style.aesthetic))
            favour = _FAVOUR * appeal(taps[0], style.universal[0], style.patches.grid)
            enhanced = self.merge(torch.cat([resized(tap.float(), (14, 14)) for tap in taps], 1))  # Fua
            for level, guide in zip(self.attended, self.phase2, strict=True):
                guided[level] = guide(enhanced, guided[level])  # Fas
        memories = [
            attention.remember(joined(style.levels[: level + 1]), guided[level])  # type: ignore[operator]
            for level, attention in zip(self.attended, self.phase3, strict=True)
        ]
        cells = guided[1][0].permute(1, 2, 0).flatten(0, 1)
        return Style(
            style.palette,
            style.spectrum,
            style.tones,
            style.patches,
            favour,
            memories,
            cells,
            self.summary(statistics(guided)),
        )

    def _integrate(self, photo: Tensor, levels: list[Tensor], style: Style) -> list[Tensor]:
        """Phase 3 for one photo: the collage of marks, the washes, and a guide for each attended level."""
        with torch.no_grad(), torch.autocast(photo.device.type, enabled=False):
            cells = self._keys(photo, levels)
            choice, fit = patches.match(cells, style.patches, patches.popularity(cells, style.patches) + style.favour)
            marks, own = patches.lay_out(choice, style.patches), tones(photo)
            layers = washes(own, _taken(style.tones, choice) if self.architecture.phase3 else own)
        guides = []
        for level, attention, memory in zip(self.attended, self.phase3, style.memories, strict=True):
            integrated = [attention(joined(levels[: level + 1]), *memory)]
            if level == 1:
                integrated += [_taken(style.cells, choice), 4 * fit[None, None] - 3, 8 * layers[:, 3:]]
            if not self.architecture.phase3:  # the style then reaches the decoder through its code alone
                integrated, marks = [torch.zeros_like(part) for part in integrated], torch.zeros_like(marks)
            guides.append(torch.cat([channels_last(part.float()) for part in (levels[level], *integrated)], 1))
        return [marks, layers, *guides]

    def forward(
        self, photos: Tensor, styles: Sequence[Style], boldness: Tensor, opacity: Tensor | None = None
    ) -> Tensor:
        """Paint recoloured photos of any size, each in its style. `boldness` is `[B,1]`, from -1 to 1."""
        height, width = photos.shape[2:]
        rims = (_RIM, _RIM + -(width + 2 * _RIM) % self.multiple, _RIM, _RIM + -(height + 2 * _RIM) % self.multiple)
        photos = F.pad(photos, rims, "reflect" if max(rims) < min(height, width) else "replicate")
        with torch.no_grad():
            levels = self.encoder(photos)
        each = [
            self._integrate(photos[i : i + 1], [level[i : i + 1] for level in levels], style)
            for i, style in enumerate(styles)
        ]
        marks, layers, *guides = each[0] if len(each) == 1 else map(torch.cat, zip(*each, strict=True))
        code = F.layer_norm(torch.cat([style.code for style in styles]), (_CODE,)) + 2 * self.boldness(boldness)
        pictures = self.decoder(photos, marks, layers, guides, F.silu(code))
        pictures = pictures[..., _RIM : _RIM + height, _RIM : _RIM + width]
        with torch.autocast(photos.device.type, enabled=False):
            pairs = zip(pictures.split(1), styles, strict=True)
            return torch.cat([self.equaliser(picture, style.spectrum, opacity) for picture, style in pairs])


def _taken(table: Tensor, choice: Tensor) -> Tensor:
    """The chosen rows of a table, as a feature map."""
    return F.embedding(choice[None], table).permute(0, 3, 1, 2)
