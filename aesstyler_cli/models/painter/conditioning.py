"""All that the painter needs of a style. Each part is computed when a quality first asks for it, and kept."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from aesstyler_cli.models.layers import normalised, pooled, resized
from aesstyler_cli.models.painter.atlas import Atlas, build_atlas
from aesstyler_cli.models.painter.features import CELL
from aesstyler_cli.models.painter.finishing import octave_contrasts
from aesstyler_cli.models.painter.passes import StyleScale
from aesstyler_cli.models.painter.projection import PatchBank
from aesstyler_cli.models.painter.underpainting import Palette
from aesstyler_cli.models.painting import Memo

_AESTHETIC_BIAS = 0.01  # what a standard deviation of similarity to the codebook's entry is worth, in cosines


class Guidance(NamedTuple):
    entry_similarity: Tensor  # [1,1,28,28]
    guide: Callable[[StyleScale], Tensor]  # phase 2


class StyleConditioning:
    def __init__(
        self,
        style: Tensor,
        opacity: Tensor | None,
        encoder: Callable[[Tensor], list[Tensor]],
        guidance: Guidance | None,
    ) -> None:
        self.palette, self.contrasts = Palette(style, opacity), octave_contrasts(style, opacity)
        self._style, self._opacity, self._encoder, self._guidance = style, opacity, encoder, guidance
        self._memo = Memo()

    def atlas(self, shrink: int) -> Atlas:
        return self._memo.once(("atlas", shrink), build_atlas, self._style, self._opacity, 1 / shrink, shrink > 1)

    def scale(self, shrink: int) -> tuple[StyleScale, Tensor | None]:
        """Fs and its keys at `1 / shrink` of the style's size, and Fas."""
        return self._memo.once(("scale", shrink), self._scale, shrink)

    def patches(self) -> PatchBank:
        return self._memo.once("patches", PatchBank, self.atlas(1))

    def _scale(self, shrink: int) -> tuple[StyleScale, Tensor | None]:
        atlas = self.atlas(shrink)
        if self._guidance is None:
            return StyleScale(atlas, self._encoder(atlas.picture)), None
        similarity = resized(normalised(self._guidance.entry_similarity), self._style.shape[2:])
        bias = _AESTHETIC_BIAS * pooled(build_atlas(similarity, None, 1 / shrink, shrink > 1).picture, CELL).flatten()
        scale = StyleScale(atlas, self._encoder(atlas.picture), bias)
        return scale, self._guidance.guide(scale)
