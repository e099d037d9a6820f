"""The collage generator, in the order of the paper's figure: encoder, phase 1, phase 2, phase 3, decoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aesstyler_cli.models.collage import patches
from aesstyler_cli.models.collage.bands import Equaliser, Spectrum, spectrum
from aesstyler_cli.models.collage.decoder import Decoder
from aesstyler_cli.models.collage.refining import refine
from aesstyler_cli.models.collage.residuals import colour_residuals, low_frequency
from aesstyler_cli.models.colour import ColourStats, colour_stats, linear_transport, map_colours
from aesstyler_cli.models.encoder import ENCODERS
from aesstyler_cli.models.layers import channels_last, instance_norm, resized, statistics, to_tokens
from aesstyler_cli.models.painting import Content, Memo, Request
from aesstyler_cli.models.usaesa import AestheticGuidance, ChannelAttention, SpatialAttention, Taps, joined

_RIM = 8  # pixels mirrored around a photo and cut off again, which hide the convolutions' padding
_MARGIN = 32  # further pixels for the decoder, which learns to paint a stripe where it sees that padding
_CODE = 128
_STYLE_FLOOR = 0.005**2  # added to the variances of a style's colours
_FAVOUR = 0.015  # what a standard deviation of similarity to the entry is worth, in cosines of fit


class StyleFeatures(NamedTuple):
    """What the frozen networks make of a style."""

    picture: Tensor
    colours: ColourStats
    spectrum: Spectrum
    tones: Tensor  # a row for each patch
    levels: list[Tensor]  # Fs
    taps: Taps
    patches: patches.Patches


class StyleConditioning(NamedTuple):
    """All that painting needs of a style."""

    picture: Tensor
    colours: ColourStats
    spectrum: Spectrum
    tones: Tensor  # a row for each patch
    patches: patches.Patches
    favour: Tensor  # for each patch, from the codebook
    memories: list[tuple[Tensor, Tensor]]  # phase 3's keys and values, for each attended level
    cells: Tensor  # Fas at 1/8 size, a row for each patch
    code: Tensor


class CollageGenerator(AestheticGuidance):
    name = "collage"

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

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(ENCODERS[architecture.encoder].widths[1], architecture.phase1)
        self.architecture = architecture
        self.encoder = ENCODERS[architecture.encoder]()
        widths = self.encoder.widths
        self.attended = range(len(widths) - architecture.attended, len(widths))
        self.multiple = 2 ** (len(widths) + 1)  # of which the sides of a network's input must be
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
    def analyse(self, style: Tensor, opacity: Tensor | None, taps: Taps) -> StyleFeatures:
        levels = [level.float() for level in self.encoder(style)]
        with torch.autocast(style.device.type, enabled=False):
            coarse = low_frequency(style)
            cut = patches.cut(style - resized(coarse, style.shape[2:]), self._keys(style, levels), opacity)
            colours = colour_stats(style, opacity)
            contrast = spectrum(style, colours, opacity)
        return StyleFeatures(style, colours, contrast, to_tokens(coarse)[0].contiguous(), levels, taps, cut)

    def condition(self, style: StyleFeatures) -> StyleConditioning:
        """Phases 1 and 2, and the style's side of phase 3."""
        guided, favour = list(style.levels), torch.zeros_like(style.patches.allowed)
        if self.architecture.phase2:
            enhanced, similarity = self.guidance(style.taps)  # Fua
            favour = _FAVOUR * instance_norm(resized(similarity, style.patches.grid)).flatten()
            for level, guide in zip(self.attended, self.phase2, strict=True):
                guided[level] = guide(enhanced, guided[level])  # Fas
        memories = [
            attention.remember(joined(style.levels[: level + 1]), guided[level])  # type: ignore[operator]
            for level, attention in zip(self.attended, self.phase3, strict=True)
        ]
        cells = guided[1][0].permute(1, 2, 0).flatten(0, 1)
        return StyleConditioning(
            style.picture,
            style.colours,
            style.spectrum,
            style.tones,
            style.patches,
            favour,
            memories,
            cells,
            self.summary(statistics(guided)),
        )

    def _integrate(self, photo: Tensor, levels: list[Tensor], style: StyleConditioning, seed: int) -> list[Tensor]:
        """Phase 3 for one photo: the collage of marks, the washes, and a guide for each attended level."""
        with torch.no_grad(), torch.autocast(photo.device.type, enabled=False):
            cells = self._keys(photo, levels)
            choice, fit = patches.match(
                cells, style.patches, patches.popularity(cells, style.patches) + style.favour, seed
            )
            marks, own = patches.lay_out(choice, style.patches), low_frequency(photo)
            layers = colour_residuals(own, _taken(style.tones, choice) if self.architecture.phase3 else own)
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
        self,
        photos: Tensor,
        styles: Sequence[StyleConditioning],
        boldness: Tensor,
        opacity: Tensor | None = None,
        seed: int = 0,
    ) -> Tensor:
        """Paint recoloured photos of any size, each in its style. `boldness` is `[B,1]`, from -1 to 1."""
        height, width = photos.shape[2:]
        rims = (_RIM, _RIM + -(width + 2 * _RIM) % self.multiple, _RIM, _RIM + -(height + 2 * _RIM) % self.multiple)
        photos = F.pad(photos, rims, "reflect" if max(rims) < min(height, width) else "replicate")
        with torch.no_grad():
            levels = self.encoder(photos)
        each = [
            self._integrate(photos[i : i + 1], [level[i : i + 1] for level in levels], style, seed)
            for i, style in enumerate(styles)
        ]
        marks, layers, *guides = each[0] if len(each) == 1 else map(torch.cat, zip(*each, strict=True))
        code = F.layer_norm(torch.cat([style.code for style in styles]), (_CODE,)) + 2 * self.boldness(boldness)
        margin = 0 if torch.is_grad_enabled() else _MARGIN
        photos, marks, layers, *guides = (
            (
                F.pad(part, (margin * part.shape[2] // photos.shape[2],) * 4, "replicate")
                for part in [photos, marks, layers, *guides]
            )
            if margin
            else (photos, marks, layers, *guides)
        )
        pictures = self.decoder(photos, marks, layers, guides, F.silu(code))
        pictures = pictures[..., margin + _RIM :, margin + _RIM :][..., :height, :width]
        with torch.autocast(photos.device.type, enabled=False):
            pairs = zip(pictures.split(1), styles, strict=True)
            return torch.cat([self.equaliser(picture, style.spectrum, opacity) for picture, style in pairs])

    def prepare(self, style: Tensor, opacity: Tensor | None, taps: Taps) -> StyleConditioning:
        return self.condition(self.analyse(style, opacity, taps))

    def paint(self, content: Content, style: StyleConditioning, request: Request, shared: Memo) -> Tensor:
        """It has one quality, and treats faces as it does all else."""
        colours = shared.once("colours", colour_stats, content.picture, content.opacity)
        photo, boldness = transfer_colour(content.picture, colours, style.colours), request.strength - 1
        painting = self(photo, [style], photo.new_tensor([[boldness]]), content.opacity, request.seed).clamp(0, 1)
        return refine(painting, content.picture, style.picture, request) if request.refine else painting


def _taken(table: Tensor, choice: Tensor) -> Tensor:
    """The chosen rows of a table, as a feature map."""
    return F.embedding(choice[None], table).permute(0, 3, 1, 2)


def transfer_colour(photo: Tensor, source: ColourStats, target: ColourStats) -> Tensor:
    return map_colours(photo, *linear_transport(source, target, _STYLE_FLOOR)).clamp_(0, 1)
