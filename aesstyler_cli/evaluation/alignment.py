"""Bringing the results of one pair to one shape and one size, so that no method gains by how it was saved."""

from collections.abc import Mapping, Sequence

from PIL import Image

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.pictures import resize, with_short_side

Fit = str | None  # what to do with a result of another shape: "crop", "stretch", or None to refuse it
_ROUNDING = 0.02  # shapes this close are one: networks round a side of 400 px to a multiple of 8


def _aspect(image: Image.Image) -> float:
    return image.width / image.height


def _same_shape(result: Image.Image, content: Image.Image) -> bool:
    ratio = _aspect(result) / _aspect(content)
    return max(ratio, 1 / ratio) - 1 <= max(_ROUNDING, 1 / min(result.size))


def _central(image: Image.Image, shares: Sequence[float]) -> Image.Image:
    width, height = (max(1, round(side * share)) for side, share in zip(image.size, shares, strict=True))
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))


def aligned(
    content: Image.Image, results: Mapping[str, Image.Image], fit: Fit, pair: str
) -> tuple[Image.Image, dict[str, Image.Image]]:
    """The content and each method's result, all showing the same part of the scene in the same shape."""
    if fit not in (None, "crop", "stretch"):
        raise InputError(f"--fit must be crop or stretch, not {fit}")
    odd = {method: image for method, image in results.items() if not _same_shape(image, content)}
    if not odd:
        return content, dict(results)
    if fit is None:
        method, image = next(iter(odd.items()))
        raise InputError(
            f"{method}, {pair}: is {image.width} x {image.height}, another shape than its content's {content.width} x "
            f"{content.height}; use --fit crop to compare on the centre crop, or --fit stretch if it was squashed"
        )
    if fit == "stretch":
        wider = {method: (round(image.height * _aspect(content)), image.height) for method, image in odd.items()}
        return content, {**results, **{method: resize(odd[method], size) for method, size in wider.items()}}

    # The shares of the content's width and height that each result shows, and those that all of them show.
    ratios = {method: _aspect(odd[method]) / _aspect(content) if method in odd else 1 for method in results}
    shown = {method: (min(1, ratio), min(1, 1 / ratio)) for method, ratio in ratios.items()}
    width, height = (min(shares) for shares in zip(*shown.values(), strict=True))
    cropped = {m: _central(image, (width / shown[m][0], height / shown[m][1])) for m, image in results.items()}
    return _central(content, (width, height)), cropped


def at_one_size(results: Mapping[str, Image.Image]) -> dict[str, Image.Image]:
    """Every result reduced to the short side of the smallest, so that all have lost the same detail."""
    side = min(min(image.size) for image in results.values())
    return {method: with_short_side(image, side) for method, image in results.items()}
