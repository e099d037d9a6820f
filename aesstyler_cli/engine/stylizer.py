"""The one engine behind the command and the Python API."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.engine import refining
from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.canvas import Canvas, working_size
from aesstyler_cli.engine.devices import Device, choose_device, place
from aesstyler_cli.engine.loading import load_networks
from aesstyler_cli.engine.regions import Regions
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.engine.styles import fit_style, for_tanet, split_alpha
from aesstyler_cli.errors import InputError, check_range
from aesstyler_cli.io.checkpoints import Weights
from aesstyler_cli.io.decoding import source_name
from aesstyler_cli.io.pictures import MAX_PIXELS, Source, read_picture, resize, scaled
from aesstyler_cli.io.reports import SILENT, Reporter
from aesstyler_cli.models.colour import palette, recolour
from aesstyler_cli.models.generator import Style
from aesstyler_cli.models.layers import luminance, resized
from aesstyler_cli.models.tanet import TANet
from aesstyler_cli.models.vgg import VGG

_SCALES = (0.25, 4)


@dataclass(frozen=True, eq=False, repr=False)
class PreparedStyle:
    """A style whose work is done. Pass it as `style`, to the `Stylizer` that made it."""

    picture: Tensor
    opacity: Tensor | None
    style: Style
    scale: float
    image: Image.Image  # kept so that another scale can be asked for


class Stylizer:
    """Paints photos in the style of artworks. Weights are files or repositories, and bundled by default."""

    def __init__(
        self,
        model: Weights = None,
        scorer: Weights = None,
        codebook: Weights = None,
        device: Device = None,
        vgg: Weights = None,
    ) -> None:
        self.device = choose_device(device)
        self.generator, self.apnet, self.codebook = load_networks(model, scorer, codebook, self.device)
        self._scorer, self._vgg = scorer, vgg

    @torch.inference_mode()
    def prepare(self, style: Source | PreparedStyle, style_scale: float | None = None) -> PreparedStyle:
        """Do a style's share of the work once. `style_scale` makes its marks larger or smaller."""
        if isinstance(style, PreparedStyle):
            return style if style_scale in (None, style.scale) else self.prepare(style.image, style_scale)
        scale = 1.0 if style_scale is None else style_scale
        check_range("the style scale", scale, *_SCALES)
        image = read_picture(style)
        if image.mode == "RGBA" and image.getbbox() is None:
            raise InputError(f"{source_name(style, 'style')}: is wholly transparent")
        picture, opacity = fit_style(image, self.device, min(1, scale))
        analysis = self.generator.analyse(picture, self.apnet(for_tanet(picture)), self.codebook, opacity)
        return PreparedStyle(picture, opacity, self.generator.prepare(analysis), scale, image)

    @torch.inference_mode()
    def stylize(
        self,
        content: Source,
        style: Source | PreparedStyle | Sequence[Source | PreparedStyle],
        *,
        strength: float = 1.0,
        keep_color: bool = False,
        style_scale: float | None = None,
        size: int | None = None,
        weights: Sequence[float] | None = None,
        mask: Source | Sequence[Source | None] | None = None,
        refine: int = 0,
        reporter: Reporter = SILENT,
    ) -> Image.Image:
        """Paint `content`. The result has its size and its transparency.

        strength: 0 is the photo, and 2 the boldest.
        keep_color: keep the photo's colours.
        size: the result's long side.
        weights, mask: with a list of styles, each one's weight and region.
        refine: steps of optimisation, which need VGG-16.
        """
        check_controls(strength, size, refine, style_scale)
        styles = [self.prepare(one, style_scale) for one in _listed(style)]
        regions = Regions(len(styles), weights, _listed(mask))
        photo = read_picture(content)
        if size is not None:
            photo = resize(photo, _limited(scaled(photo.size, size / max(photo.size))))
        if strength == 0:
            return photo

        # Larger marks come from painting smaller: an enlarged style would only be blurred.
        sizes = [scaled(working_size(photo.size), min(1, 1 / one.scale)) for one in styles]
        small = resize(photo, max(sizes))
        picture, opacity = split_alpha(small, self.device)
        colours, boldness = palette(picture, opacity), picture.new_tensor([[strength - 1]])
        shares = regions.at(small.size, (0, 0, *small.size), self.device)[0]
        painting = torch.zeros_like(picture)
        for one, share, (width, height) in zip(styles, shares, sizes, strict=True):
            own = resized(picture, (height, width))
            paint = self.generator(recolour(own, colours, one.style.palette), [one.style], boldness, opacity).clamp(
                0, 1
            )
            if refine:
                paint = refining.refine(paint, own, one.picture, refine, *self._judges, reporter)
            painting.addcmul_(share, resized(paint, picture.shape[2:]))

        relight = _relight(painting, picture) if keep_color else None
        pictures = [(one.picture, one.opacity) for one in styles]
        canvas = Canvas(photo, pictures, regions, min(1, strength), relight, self.device)
        result = canvas.finish(painting, small)
        if photo.mode == "RGBA":
            result.putalpha(photo.getchannel("A"))
        return result

    @cached_property
    @torch.inference_mode(False)
    def _judges(self) -> tuple[VGG, TANet]:
        return place(load_vgg(16, self._vgg), self.device), Scorer(self._scorer, self.device).tanet


def check_controls(strength: float, size: int | None, refine: int, style_scale: float | None) -> None:
    check_range("the style scale", 1 if style_scale is None else style_scale, *_SCALES)
    check_range("the strength", strength, 0, 2)
    check_range("the size", 1 if size is None else size, 1, 65_500)
    check_range("the number of refining steps", refine, 0, 10_000)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _limited(size: tuple[int, int]) -> tuple[int, int]:
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"a result of {size[0]} x {size[1]} is past the limit of {MAX_PIXELS // 10**6} megapixels")
    return size


def _relight(painting: Tensor, photo: Tensor) -> tuple[float, float]:
    """The gain and shift that give the paint the photo's brightness, and roughly its contrast."""
    (ours, our_mean), (theirs, their_mean) = (torch.std_mean(luminance(x), correction=0) for x in (painting, photo))
    gain = (theirs / (ours + 1e-3)).clamp(0.7, 1.5)
    return gain.item(), (their_mean - gain * our_mean).item()
