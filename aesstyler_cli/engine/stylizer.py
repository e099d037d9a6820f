"""The one engine behind the command and the Python API."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import torch
from PIL import Image

from aesstyler_cli.engine.backbones import load_vgg
from aesstyler_cli.engine.canvas import Canvas
from aesstyler_cli.engine.devices import to_device
from aesstyler_cli.engine.easel import Easel
from aesstyler_cli.engine.hardware import Device, choose_device, mixed_precision
from aesstyler_cli.engine.loading import build_generator, load_retriever
from aesstyler_cli.engine.options import PaintOptions, check_style_scale
from aesstyler_cli.engine.regions import Regions
from aesstyler_cli.engine.scorer import Scorer
from aesstyler_cli.engine.styles import PreparedStyle, fit_style
from aesstyler_cli.engine.tiling import Size
from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Weights, load_checkpoint
from aesstyler_cli.io.decoding import source_name
from aesstyler_cli.io.masks import read_mask
from aesstyler_cli.io.metadata import keep_printed_size
from aesstyler_cli.io.named_styles import find_style
from aesstyler_cli.io.pictures import MAX_PIXELS, Source, read_picture, resize, scaled
from aesstyler_cli.io.progress import SILENT, Reporter
from aesstyler_cli.models.mtcnn import MTCNN
from aesstyler_cli.models.painting import Request
from aesstyler_cli.models.tanet import TANet
from aesstyler_cli.models.vgg import VGG

Styles = Source | PreparedStyle | Sequence[Source | PreparedStyle]
Masks = Source | Sequence[Source | None] | None


class Stylizer:
    """Paints photos in the style of artworks. Weights are files or repositories, and bundled by default.

    Threads may share one, and its prepared styles: a painting keeps all of its state to itself.
    """

    @torch.inference_mode(False)  # descent needs ordinary tensors, whatever mode the caller is in
    def __init__(
        self,
        model: Weights = None,
        scorer: Weights = None,
        codebook: Weights = None,
        device: Device = None,
        vgg: Weights = None,
    ) -> None:
        self.device = choose_device(device)
        saved = load_checkpoint(model, "generator")
        self.retriever = load_retriever(codebook, saved, load_checkpoint(scorer, "scorer"), self.device)
        self.generator = build_generator(saved, self.device)
        self._scorer, self._vgg = scorer, vgg

    @torch.inference_mode(False)
    @torch.no_grad()
    def prepare(self, style: Source | PreparedStyle, style_scale: float | None = None) -> PreparedStyle:
        """Do a style's share of the work once. It is a picture or a bundled name; `style_scale` sizes its marks."""
        if isinstance(style, PreparedStyle):
            return style if style_scale in (None, style.scale) else self.prepare(style.image, style_scale)
        check_style_scale(style_scale)
        image, scale = read_picture(find_style(style)), 1.0 if style_scale is None else style_scale
        if image.mode == "RGBA" and image.getbbox() is None:
            raise InputError(f"{source_name(style, 'style')}: is wholly transparent")
        picture, opacity = fit_style(image, self.device, min(1, scale))
        taps = self.retriever.taps(picture, self.generator.architecture.codebook)
        return PreparedStyle(image, scale, picture, opacity, self.generator.prepare(picture, opacity, taps))

    @torch.inference_mode(False)
    @torch.no_grad()
    def stylize(
        self, content: Source, style: Styles, *, mask: Masks = None, reporter: Reporter = SILENT, **controls: Any
    ) -> Image.Image:
        """Paint `content`. The result has its size, its DPI and its transparency.

        `controls` are the fields of `PaintOptions`: quality, strength, aesthetic, keep_color, style_scale, size,
        weights, refine, invert_mask, seed and faces. With a list of styles, `weights` and `mask` give each one's weight
        and region.
        """
        options = PaintOptions(**controls)
        photo = _sized(read_picture(content), options.size)
        easel = self._easel(photo.size, style, mask, options, reporter)
        if options.strength == 0:
            return photo
        painting, light = easel.paint(photo, easel.new_statistics())
        return keep_printed_size(easel.composite(painting, photo, light), photo)

    @torch.inference_mode(False)
    @torch.no_grad()
    def stylize_frames(
        self, frames: Iterable[Source], style: Styles, *, mask: Masks = None, **controls: Any
    ) -> Iterator[Image.Image]:
        """Paint a clip's frames, so that marks stay on the things that they are painted on.

        It yields one result for each frame, and reads at most six frames ahead. `mask` and `controls` are those of
        `stylize`, but the quality is "fast" unless it is given.
        """
        from aesstyler_cli.engine.video.shots import paint_frames  # stills do without OpenCV

        options = PaintOptions.for_frames(**controls)
        photos = (_sized(read_picture(frame), options.size) for frame in frames)
        for size, alike in groupby(photos, lambda photo: photo.size):
            easel = self._easel(size, style, mask, options, SILENT)
            yield from paint_frames(easel, alike)

    def _easel(self, size: Size, style: Styles, mask: Masks, options: PaintOptions, reporter: Reporter) -> Easel:
        styles = [self.prepare(one, options.style_scale) for one in _listed(style)]
        masks = [None if one is None else read_mask(one, size, options.invert_mask) for one in _listed(mask)]
        vgg, tanet = self._loss_networks if options.refine else (None, None)
        request = Request(
            quality=options.quality,
            strength=options.strength,
            aesthetic=options.aesthetic,
            seed=int(options.seed),
            refine=options.refine,
            vgg=vgg,
            tanet=tanet,
            precision=partial(mixed_precision, self.device),
            track=lambda steps: reporter.track(steps, len(steps), "Refining"),
        )
        canvas = Canvas(self.generator, styles, Regions(len(styles), options.weights, masks), request, self.device)
        return Easel(canvas, self._detector(options), options)

    def _detector(self, options: PaintOptions) -> MTCNN | None:
        return self._mtcnn if options.faces and self.generator.name == "painter" else None

    @cached_property
    def _mtcnn(self) -> MTCNN:
        return to_device(load_checkpoint(None, "faces").build(MTCNN), torch.device("cpu"))

    @cached_property
    def _loss_networks(self) -> tuple[VGG | None, TANet | None]:
        """The painter refines on its own encoder unless VGG-16 is named. The collage generator needs both of these."""
        collage = self.generator.name == "collage"
        vgg = to_device(load_vgg(16, self._vgg), self.device) if self._vgg or collage else None
        return vgg, Scorer(self._scorer, self.device).tanet if collage else None


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _sized(photo: Image.Image, long_side: int | None) -> Image.Image:
    width, height = size = scaled(photo.size, (long_side or max(photo.size)) / max(photo.size))
    if width * height > MAX_PIXELS:
        raise InputError(f"a result of {width} x {height} is past the limit of {MAX_PIXELS // 10**6} megapixels")
    return keep_printed_size(resize(photo, size), photo)
