"""The underpainting: the photo in the style's colours, with its faint detail raised. Everything else follows it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from aesstyler_cli.models.colour import colour_stats, linear_transport, map_colours, matrix_power
from aesstyler_cli.models.fields import similarities
from aesstyler_cli.models.layers import blurred, luminance, pooled, resized, smoothed, to_tokens
from aesstyler_cli.models.painter.atlas import spread, spread_sample

_SAMPLES = 1024  # pixels that stand for a picture's colours
_CENTRES = 32  # colours at which the curved part of the map is tabulated
_KERNEL = 0.45  # how far each reaches, in deviations of the style's colours
_TRANSPORT_ROUNDS = 5
_CURVED = 0.8  # how much of that part is applied: all of it would posterise gradients
_WHITENING_FLOOR = 0.025**2  # so that a direction in which the style has no colour stays small
_MOST_GAIN = (2.0, 2.3, 1.5)  # on each band of detail, finest first
_LIFT = 0.7  # how far faint detail is raised: at 1, all places would have the same contrast
_HEADROOM = 1.4  # under a smooth style, detail is raised towards this many times the photo's own mean contrast
_FLAT = 0.17  # the contrast at which a place is half flat, in deviations of the style's colours
_SWATCHES = 128  # of the style's colours, among which skin finds its own
_SKIN_KERNEL = 0.13  # swatches about this much further than the nearest are mixed in
_FEATURES, _DRAWN = 24, 0.6  # the size in pixels below which detail is a feature, and how much it is darkened
_SKIN = 0.8  # how far a face is moved to them
_OWN_SKIN = 0.45  # the share of its own hue that it keeps in that
_SKIN_SHADE = 0.45  # how much of the underpainting's darkening a face takes
_CONTENT_CONTRAST = 0.09  # that of a well-lit subject, towards which the content loss sees faint detail raised
_NOISE = 0.7 / 255  # detail fainter than this in the photo is rounding, and would be painted as ruled bands
_DITHER = 1.5  # in units of that: about a camera's own grain


class StyleColours:
    """What the painter needs of a style's colours."""

    def __init__(self, style: Tensor, opacity: Tensor | None) -> None:
        self.stats = colour_stats(style, opacity)
        rotations = torch.linalg.qr(torch.randn(_TRANSPORT_ROUNDS, 3, 3, generator=torch.Generator().manual_seed(0))).Q
        sample = _colour_sample(pooled(style, 2), pooled_opacity(opacity, 2))
        self.swatches = sample[:: _SAMPLES // _SWATCHES].to(style.device)
        self.colours = _colour_sample(style, opacity).T[None, :, :, None].to(style.device)  # as a picture
        self.slices = [(axes, (sample @ axes).sort(0).values) for axes in rotations]
        self.deviation = float(self.stats.covariance.trace() / 3) ** 0.5
        self.colouring = matrix_power(self.stats.covariance, 0.5).float().to(style.device)
        whitening = matrix_power(self.stats.covariance + _WHITENING_FLOOR * torch.eye(3), -0.5)
        self.whitening = [part.float().to(style.device) for part in (whitening, -whitening @ self.stats.mean)]
        self.contrasts = [float(band.square().mean().sqrt()) for band in _bands(style)[:3]]


class Recolouring(NamedTuple):
    """A shift that varies smoothly with the colour, tabulated at some centres."""

    centres: Tensor  # [K,3]
    shifts: Tensor  # [K,3]


class ColourMap(NamedTuple):
    """All that the underpainting takes from a whole photo, so that crops and frames can share it."""

    matrix: Tensor
    shift: Tensor
    contrasts: list[float]  # what each band of detail is raised towards
    recolouring: Recolouring


class Underpainting(NamedTuple):
    picture: Tensor  # [1,3,H,W], not clamped
    flat: Tensor  # [1,1,H/4,W/4]: 1 where the photo shows nothing, and 0 at its edges
    colours: ColourMap


def pooled_opacity(opacity: Tensor | None, side: int) -> Tensor | None:
    return None if opacity is None else pooled(opacity, side)


def _colour_sample(picture: Tensor, opacity: Tensor | None) -> Tensor:
    """`[_SAMPLES,3]` on the CPU."""
    pixels = picture[0].flatten(1)
    places = (
        spread(pixels.shape[1], _SAMPLES).to(picture.device) if opacity is None else spread_sample(opacity, _SAMPLES)
    )
    return pixels[:, places].T.cpu()[torch.arange(_SAMPLES) * len(places) // _SAMPLES]


def _memberships(colours: Tensor, centres: Tensor, palette: StyleColours) -> Tensor:
    """`[n,3]` as `[n,K]`: Gaussian weights that sum to 1."""
    sharpness = 0.5 / (_KERNEL * palette.deviation + 0.01) ** 2
    return similarities(colours, 2 * sharpness * centres, -sharpness * centres.square().sum(1)).softmax(1)


def fit_recolouring(picture: Tensor, opacity: Tensor | None, palette: StyleColours) -> Recolouring:
    """Sliced optimal transport to the style's colours (Pitié et al. 2005), smoothed by kernel regression."""
    moved = start = _colour_sample(picture, opacity)
    for axes, wanted in palette.slices:
        order = torch.from_numpy((moved @ axes).numpy().argsort(0))  # NumPy's sort takes a fifth of torch's time
        moved = torch.empty_like(wanted).scatter_(0, order, wanted) @ axes.T
    centres = start[torch.arange(_CENTRES) * (_SAMPLES - 1) // (_CENTRES - 1)]
    weights = _memberships(start, centres, palette)
    shifts = weights.T @ (moved - start) / weights.sum(0)[:, None]
    shifts = shifts @ (palette.whitening[0] @ palette.colouring).cpu()  # a grey style gives no tint
    return Recolouring(centres.to(picture.device), shifts.to(picture.device))


def colour_shifts(picture: Tensor, recolouring: Recolouring, palette: StyleColours) -> Tensor:
    """What to add to a picture. Found at a quarter of the size and enlarged, it leaves the finest detail as it is."""
    return (_memberships(to_tokens(picture)[0], recolouring.centres, palette) @ recolouring.shifts).T.reshape(
        picture.shape
    )


def with_skin(underpainting: Tensor, photo: Tensor, faces: Tensor, palette: StyleColours) -> Tensor:
    """Faces take the style's colours that are nearest to their own, as a portraitist would mix them.

    The colour map alone may turn skin green, and raised contrast deepens every line and shadow.
    """
    light = luminance(photo)
    detail = light - blurred(light, _FEATURES)
    # A light style lifts a face with all else, but a dark one would hide it.
    exposure = F.leaky_relu(blurred(luminance(underpainting) - light, _FEATURES), _SKIN_SHADE)
    natural = photo + exposure + _DRAWN * detail.clamp(max=0)  # eyes and brows are darkened, as they would be drawn
    small = pooled(natural, 4)
    sharpness = 0.5 / _SKIN_KERNEL**2
    nearness = similarities(
        to_tokens(small)[0], 2 * sharpness * palette.swatches, -sharpness * palette.swatches.square().sum(1)
    )
    nearest = (nearness.softmax(1) @ palette.swatches).T.reshape(small.shape)
    # Its own colour, as far as the style's colour axes reach: the nearest swatch alone can be ashen.
    own = map_colours(map_colours(small, *palette.whitening), palette.colouring, palette.stats.mean)
    nearest = nearest.lerp(own, _OWN_SKIN)
    hue, detail = resized(nearest - luminance(nearest), photo.shape[2:]), luminance(natural)
    return torch.lerp(underpainting, detail + hue, _SKIN * faces)


def lift_contrast(photo: Tensor, faces: Tensor | float = 0, shrink: int = 1) -> Tensor:
    """With faint detail made up to twice as strong, so that petals and shadows count as content; not wrinkles."""
    light, side = luminance(photo), _FEATURES / shrink
    detail = light - blurred(light, side)
    more = (_CONTENT_CONTRAST / (blurred(detail.square(), 1.3 * side).sqrt() + _CONTENT_CONTRAST / 4)).clamp(1, 2) - 1
    return photo.addcmul(detail, more * (1 - faces))


def _bands(picture: Tensor) -> list[Tensor]:
    """Detail finer than 4 px, at full size; then, at a quarter of it, detail up to 16 px, up to 64, and the rest."""
    quarter = pooled(picture, 4)
    soft, softer = (resized(F.avg_pool2d(quarter, side, ceil_mode=True), quarter.shape[2:]) for side in (4, 16))
    return [picture - resized(quarter, picture.shape[2:]), quarter - soft, soft - softer, softer]


def _energies(bands: list[Tensor]) -> list[Tensor]:
    """Each band's local mean square, at a quarter of the size."""
    fine, middle, broad = (band.square().mean(1, keepdim=True) for band in bands[:3])
    return [smoothed(smoothed(pooled(fine, 4))), blurred(middle, 4), blurred(broad, 12)]


def _dither(energy: Tensor, noise: float) -> Tensor:
    """Faint grain for places with less `energy` than rounding has, whose even gradients would give ruled contours."""
    grain = torch.randn(energy.shape, generator=torch.Generator().manual_seed(0)).to(energy.device)
    return _DITHER * noise**0.5 * grain * noise / (energy + noise)


def underpaint(
    photo: Tensor, opacity: Tensor | None, palette: StyleColours, colours: ColourMap | None = None
) -> Underpainting:
    """Of `[1,3,H,W]`, whose sides are multiples of 4. Without `colours`, the map is fitted to this photo."""
    matrix, shift = (
        colours[:2]
        if colours
        else linear_transport(colour_stats(pooled(photo, 2), pooled_opacity(opacity, 2)), palette.stats)
    )
    bands = _bands(map_colours(photo, matrix, shift))
    energies, noise = _energies(bands), float(_NOISE * matrix.norm()) ** 2 / 3 + 1e-10
    own = (_HEADROOM * float(energy.mean()) ** 0.5 for energy in energies)
    contrasts = colours.contrasts if colours else [*map(max, palette.contrasts, own, strict=True)]
    gains = [
        (wanted**2 / (energy + noise)).pow(_LIFT / 2).clamp(1, most) * energy / (energy + noise)
        for energy, wanted, most in zip(energies, contrasts, _MOST_GAIN, strict=True)
    ]
    coarse, size = bands[3].addcmul(gains[2], bands[2]).addcmul_(gains[1], bands[1]), photo.shape[2:]
    coarse += _dither(energies[0], noise)
    recolouring = colours.recolouring if colours else fit_recolouring(coarse, pooled_opacity(opacity, 4), palette)
    coarse = coarse.add_(colour_shifts(coarse, recolouring, palette), alpha=_CURVED)
    picture = resized(coarse, size).addcmul_(resized(gains[0], size), bands[0])
    flat = 1 / (1 + (energies[0] + energies[1]) / (_FLAT * palette.deviation + 0.003) ** 2)
    return Underpainting(picture, flat, ColourMap(matrix, shift, contrasts, recolouring))
