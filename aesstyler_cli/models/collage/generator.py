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
from aesstyler_cli.models.usaesa import (
    AestheticGuidance,
    ChannelAttention,
    SpatialAttention,
    Taps,
    entry_similarity,
    joined,
)

_RIM = 8  # pixels mirrored around a photo and cut off again, which hide the convolutions' padding
_MARGIN = 32  # further pixels for the decoder, which learns to paint a stripe where it sees that padding
_CODE = 128  # the width of the vector by which a style modulates the decoder
_STYLE_FLOOR = 0.005**2  # added to the variances of a style's colours
_AESTHETIC_BIAS = 0.015  # what a standard deviation of similarity to the entry is worth, in cosines of fit
_PATCH_LEVEL = 1  # the encoder's level at 1/8 size, where one position is one patch's cell
_MATCH_CHANNELS = 1 + 6  # that level's guide also holds each match's fit, and the two colour residuals


class StyleFeatures(NamedTuple):
    """What the frozen networks make of a style."""

    picture: Tensor  # [1,3,H,W]
    colours: ColourStats
    spectrum: Spectrum
    low_frequency: Tensor  # [cells,3]
    levels: list[Tensor]  # Fs
    taps: Taps
    patches: patches.Patches


class StyleConditioning(NamedTuple):
    """All that painting needs of a style."""

    picture: Tensor  # [1,3,H,W]
    colours: ColourStats
    spectrum: Spectrum
    low_frequency: Tensor  # [cells,3]
    patches: patches.Patches
    aesthetic_bias: Tensor  # [cells], from the codebook
    keys_values: list[tuple[Tensor, Tensor]]  # phase 3's, for each attended level
    cells: Tensor  # [cells,C]: Fas at 1/8 size
    code: Tensor  # [1,_CODE]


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
        self.decoder = Decoder(architecture.widths, [self._guide_width(level) for level in self.attended], _CODE)
        self.equaliser = Equaliser()

    def _guide_width(self, level: int) -> int:
        """A guide holds the photo's features and the attention's. At one level, the matched cells' join them."""
        width = self.encoder.widths[level]
        return 3 * width + _MATCH_CHANNELS if level == _PATCH_LEVEL else 2 * width

    def _keys(self, picture: Tensor, levels: list[Tensor]) -> Tensor:
        """`[H/8,W/8,D]`, for a picture `[1,3,H,W]` and its features."""
        groups = patches.describe(picture, levels, self.architecture.encoder == "slim")
        return patches.keys(groups, *patches.scales(groups))

    @torch.no_grad()
    def analyse(self, style: Tensor, opacity: Tensor | None, taps: Taps) -> StyleFeatures:
        """Of a style `[1,3,H,W]` and its opacity `[1,1,H,W]`."""
        levels = [level.float() for level in self.encoder(style)]
        with torch.autocast(style.device.type, enabled=False):
            coarse = low_frequency(style)
            high_frequency = style - resized(coarse, style.shape[2:])
            extracted = patches.extract_patches(high_frequency, self._keys(style, levels), opacity)
            colours = colour_stats(style, opacity)
            contrast = spectrum(style, colours, opacity)
        return StyleFeatures(style, colours, contrast, to_tokens(coarse)[0].contiguous(), levels, taps, extracted)

    def condition(self, style: StyleFeatures) -> StyleConditioning:
        """Phases 1 and 2, and the style's side of phase 3."""
        guided, aesthetic_bias = list(style.levels), torch.zeros_like(style.patches.allowed)
        if self.architecture.phase2:
            taps = self.enhanced(style.taps)
            enhanced, similarity = self.merged(taps), entry_similarity(taps[0], style.taps.universal[0])  # Fua
            aesthetic_bias = _AESTHETIC_BIAS * instance_norm(resized(similarity, style.patches.grid)).flatten()
            for level, guide in zip(self.attended, self.phase2, strict=True):
                guided[level] = guide(enhanced, guided[level])  # Fas
        keys_values = [
            attention.project_keys_values(joined(style.levels[: level + 1]), guided[level])  # type: ignore[operator]
            for level, attention in zip(self.attended, self.phase3, strict=True)
        ]
        cells = guided[_PATCH_LEVEL][0].permute(1, 2, 0).flatten(0, 1)
        return StyleConditioning(
            style.picture,
            style.colours,
            style.spectrum,
            style.low_frequency,
            style.patches,
            aesthetic_bias,
            keys_values,
            cells,
            self.summary(statistics(guided)),
        )

    def _integrate(self, photo: Tensor, levels: list[Tensor], style: StyleConditioning, seed: int) -> list[Tensor]:
        """Phase 3 for one photo `[1,3,H,W]`: the decoder's `high_frequency`, `residuals` and `guides`, in one list."""
        with torch.no_grad(), torch.autocast(photo.device.type, enabled=False):
            cells = self._keys(photo, levels)
            bias = patches.sinkhorn_bias(cells, style.patches) + style.aesthetic_bias
            choice, fit = patches.match(cells, style.patches, bias, seed)
            high_frequency, own = patches.overlap_add(choice, style.patches), low_frequency(photo)
            residuals = colour_residuals(own, _taken(style.low_frequency, choice) if self.architecture.phase3 else own)
        guides = []
        for level, attention, keys_values in zip(self.attended, self.phase3, style.keys_values, strict=True):
            integrated = [attention(joined(levels[: level + 1]), *keys_values)]
            if level == _PATCH_LEVEL:  # the fit and the residuals are brought to about unit scale
                integrated += [_taken(style.cells, choice), 4 * fit[None, None] - 3, 8 * residuals[:, 3:]]
            if not self.architecture.phase3:  # the style then reaches the decoder through its code alone
                integrated = [torch.zeros_like(part) for part in integrated]
                high_frequency = torch.zeros_like(high_frequency)
            guides.append(torch.cat([channels_last(part.float()) for part in (levels[level], *integrated)], 1))
        return [high_frequency, residuals, *guides]

    def forward(
        self,
        photos: Tensor,
        styles: Sequence[StyleConditioning],
        boldness: Tensor,
        opacity: Tensor | None = None,
        seed: int = 0,
    ) -> Tensor:
        """Paint recoloured photos `[B,3,H,W]` of any size, each in its style. `boldness` is `[B,1]`, from -1 to 1."""
        height, width = photos.shape[2:]
        below, right = (-(side + 2 * _RIM) % self.multiple for side in (height, width))  # up to the next multiple
        rims = (_RIM, _RIM + right, _RIM, _RIM + below)
        photos = F.pad(photos, rims, "reflect" if max(rims) < min(height, width) else "replicate")
        with torch.no_grad():
            levels = self.encoder(photos)
        each = [
            self._integrate(photos[i : i + 1], [level[i : i + 1] for level in levels], style, seed)
            for i, style in enumerate(styles)
        ]
        inputs = [photos, *(each[0] if len(each) == 1 else map(torch.cat, zip(*each, strict=True)))]
        code = F.layer_norm(torch.cat([style.code for style in styles]), (_CODE,)) + 2 * self.boldness(boldness)
        margin = 0 if torch.is_grad_enabled() else _MARGIN
        if margin:  # each input gets it at its own scale
            inputs = [F.pad(part, (margin * part.shape[2] // photos.shape[2],) * 4, "replicate") for part in inputs]
        photos, high_frequency, residuals, *guides = inputs
        pictures = self.decoder(photos, high_frequency, residuals, guides, F.silu(code))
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
    """The rows of `[cells,C]` that `choice` `[h,w]` names, as `[1,C,h,w]`."""
    return F.embedding(choice[None], table).permute(0, 3, 1, 2)


def transfer_colour(photo: Tensor, source: ColourStats, target: ColourStats) -> Tensor:
    return map_colours(photo, *linear_transport(source, target, _STYLE_FLOOR)).clamp_(0, 1)
