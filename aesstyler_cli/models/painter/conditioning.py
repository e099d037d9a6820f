"""All that the painter needs of a style. Each part is computed when a quality first asks for it, and kept."""

from collections.abc import Callable

from torch import Tensor

from aesstyler_cli.models.layers import instance_norm, luminance, pooled, resized, smoothed
from aesstyler_cli.models.painter.atlas import Atlas, build_atlas
from aesstyler_cli.models.painter.features import CELL
from aesstyler_cli.models.painter.finishing import octave_contrasts
from aesstyler_cli.models.painter.guidance import Guidance
from aesstyler_cli.models.painter.passes import StyleScale
from aesstyler_cli.models.painter.projection import PatchBank, Projection
from aesstyler_cli.models.painter.underpainting import StyleColours
from aesstyler_cli.models.painting import Memo

_LINES, _BRUSHWORK = 0.64, 0.73  # the mean of fine detail over its root mean square, which is 0.8 for noise
_AESTHETIC_BIAS = 0.01  # what a standard deviation of similarity to the codebook's entry is worth, in cosines


def _density(style: Tensor) -> float:
    """From 0 for lines on a plain ground, which are spoilt if cut into pieces, to 1 for brushwork all over."""
    light = luminance(style)
    detail = (light - smoothed(light)).abs()
    evenness = float((pooled(detail, 16) / (pooled(detail.square(), 16).sqrt() + 1e-3)).mean())
    return min(1, max(0, (evenness - _LINES) / (_BRUSHWORK - _LINES)))


class StyleConditioning:
    guidance: Guidance | None = None  # phase 2's

    def __init__(
        self,
        style: Tensor,
        opacity: Tensor | None,
        encoder: Callable[[Tensor], list[Tensor]],
        entry_similarity: Tensor | None,
    ) -> None:
        self.palette, self.contrasts = StyleColours(style, opacity), octave_contrasts(style, opacity)
        self._style, self._encoder, self._entry_similarity = style, encoder, entry_similarity
        self._opacity = opacity
        self.density, self._memo = _density(style), Memo()

    def atlas(self, shrink: int) -> Atlas:
        return self._memo.once(("atlas", shrink), build_atlas, self._style, self._opacity, 1 / shrink, shrink > 1)

    def scale(self, shrink: int) -> StyleScale:
        """Fs and its keys at `1 / shrink` of the style's size."""
        return self._memo.once(("scale", shrink), self._scale, shrink)

    def patches(self, projection: Projection) -> PatchBank:
        size = projection.components, projection.samples
        return self._memo.once(("patches", size), PatchBank, self.atlas(1), *size)

    def _scale(self, shrink: int) -> StyleScale:
        atlas, bias = self.atlas(shrink), None
        if self._entry_similarity is not None:
            similarity = resized(instance_norm(self._entry_similarity), self._style.shape[2:])
            bias = (
                _AESTHETIC_BIAS * pooled(build_atlas(similarity, None, 1 / shrink, shrink > 1).picture, CELL).flatten()
            )
        return StyleScale(atlas, self._encoder(atlas.picture), self.palette, bias)
