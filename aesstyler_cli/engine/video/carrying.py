"""Paint that follows the picture without going soft.

Warping the last frame's result would blur it a little more each time. Instead, each pixel remembers which keyframe it
comes from and where, and every frame is resampled once, from those keyframes. Their guides are carried in the same way,
which shows what the paint is a picture of.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from aesstyler_cli.engine.video.flow import blurred, grid, optical_flow, sample
from aesstyler_cli.engine.video.mismatch import Mismatch, ramp

_SLOTS = 8  # keyframes that are kept; with more in use, the least used is resampled into the newest
_MOST_ROWS = 32_766  # that OpenCV's `remap` takes
_RIM = 2  # rows around each slot, as far as a bicubic sample reaches
# OpenCV's cubic kernel overshoots, by an amount that varies as paint moves between pixels. With this share of the
# linear one, it is nearly Catmull and Rom's, which does not shimmer.
_LINEAR = 1 / 3
_GOLDEN = 0.618034  # multiples of it spread evenly between whole numbers
_STRAIN = 0.15, 0.4  # the fraction by which marks are stretched when that begins to show, and when they are smears
_LESSER_FAULT = 0.85  # smeared or wrongly lit paint is better than paint of something else
_OFF_THE_EDGE = 0.75  # pixels beyond a keyframe's edge for which its outermost paint will do


class Atlas:
    """Pictures of one size, one above the other, so that one call samples from all of them."""

    def __init__(self, first: np.ndarray, slots: int) -> None:
        self.height, self.width, channels = first.shape
        self.slots = min(slots, _MOST_ROWS // (self.height + 2 * _RIM))
        self._pictures = np.zeros((self.slots, self.height + 2 * _RIM, self.width, channels), np.uint8)
        self.store(0, first)

    def store(self, slot: int, picture: np.ndarray) -> None:
        self._pictures[slot] = cv2.copyMakeBorder(picture, _RIM, _RIM, 0, 0, cv2.BORDER_REPLICATE)

    def sample(self, slots: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """For each pixel, what lies at its offset in its slot."""
        places = offsets + grid(self.height, self.width)
        places[..., 1] = places[..., 1].clip(0, self.height - 1) + (slots * np.float32(self.height + 2 * _RIM) + _RIM)
        pictures = self._pictures.reshape(-1, *self._pictures.shape[2:])
        cubic, linear = (sample(pictures, places, method) for method in (cv2.INTER_CUBIC, cv2.INTER_LINEAR))
        return cv2.addWeighted(cubic, 1 - _LINEAR, linear, _LINEAR, 0)


@dataclass(frozen=True)
class Carried:
    """The paint on one frame. `slots` and `offsets` have the guide's size."""

    paints: Atlas
    guides: Atlas
    guide: np.ndarray  # this frame's own
    slots: np.ndarray  # [h,w]: the keyframe that each pixel comes from
    offsets: np.ndarray  # [h,w,2]: from the pixel to its place in that keyframe
    age: int = 0  # in frames

    @classmethod
    def start(cls, paint: np.ndarray, guide: np.ndarray, slots: int = _SLOTS) -> Carried:
        shape = guide.shape[:2]
        origins = np.zeros(shape, np.uint8), np.zeros((*shape, 2), np.float32)
        return cls(Atlas(paint, slots), Atlas(guide, slots), guide, *origins)

    @cached_property
    def paint(self) -> np.ndarray:
        size = self.paints.width, self.paints.height
        nearest = partial(cv2.resize, dsize=size, interpolation=cv2.INTER_NEAREST_EXACT)
        slots = nearest(self.slots)
        offsets = cv2.copyTo(nearest(self.offsets), nearest(self._seams), cv2.resize(self.offsets, size))
        scale = np.diag([self.paints.width / self.guides.width, self.paints.height / self.guides.height])
        return self.paints.sample(slots, cv2.transform(offsets, scale))

    @cached_property
    def depicted(self) -> np.ndarray:
        """The guide that the paint was made from, moved as the paint has been."""
        return self.guides.sample(self.slots, self.offsets)

    @cached_property
    def _seams(self) -> np.ndarray:
        """Not 0 where two keyframes' paint meets. Interpolated offsets would there point at neither's."""
        return cv2.morphologyEx(self.slots, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))

    @cached_property
    def places(self) -> np.ndarray:
        return self.offsets + grid(*self.slots.shape)

    @cached_property
    def mismatch(self) -> Mismatch:
        far = (self.guides.width - 1 + _OFF_THE_EDGE, self.guides.height - 1 + _OFF_THE_EDGE)
        inside = cv2.inRange(self.places, (-_OFF_THE_EDGE, -_OFF_THE_EDGE), far)  # type: ignore[call-overload]
        return Mismatch(self.guide, self.depicted, inside == 0)

    def moved_to(self, guide: np.ndarray) -> Carried:
        """On a neighbouring frame. The flow is to what the paint depicts, so its errors do not add up to a drift."""
        lost = self.mismatch.lost
        known = cv2.blendLinear(_grey(self.depicted), _grey(self.guide), 1 - lost, lost)
        flow = optical_flow(_grey(guide), known)
        places = flow + grid(*self.slots.shape)
        # Rounding the same way each time would leave seams behind when the picture moves by under half a pixel.
        dithered = places + np.float32(0.98 * (self.age * _GOLDEN % 1 - 0.5))
        slots, nearest, seams = (
            sample(x, dithered, cv2.INTER_NEAREST) for x in (self.slots, self.offsets, self._seams)
        )
        offsets = flow + cv2.copyTo(nearest, seams, sample(self.offsets, places))
        return Carried(self.paints, self.guides, guide, slots, offsets, self.age + 1)

    @cached_property
    def fault(self) -> np.ndarray:
        """`[h,w]`: from 0 where the paint is good, to 1 where it shows something else."""
        return np.maximum(self.mismatch.lost, _LESSER_FAULT * np.maximum(self._smeared(), self.mismatch.relit))

    def _smeared(self) -> np.ndarray:
        """From Green's strain: marks may turn, but not be stretched, squeezed or sheared far."""
        (xx, yx), (xy, yy) = (cv2.split(_slope(self.offsets, *axis)) for axis in ((1, 0), (0, 1)))
        xx, yy = xx + 1, yy + 1
        strain = np.maximum(np.maximum(abs(xx**2 + yx**2 - 1), abs(xy**2 + yy**2 - 1)) / 2, abs(xx * xy + yx * yy))
        return ramp(blurred(np.minimum(strain, 2 * _STRAIN[1]) * (self._seams == 0), 1), *_STRAIN)

    def repainted(self, paint: np.ndarray, share: np.ndarray) -> Carried:
        """With `share` `[h,w]` of new paint. It reuses a slot, so the `paint` of earlier frames must be read first."""
        kept = cv2.dilate(share, np.ones((7, 7), np.uint8)) == 0  # seams lie where both sides are the same paint
        slot = int(np.bincount(self.slots[kept], minlength=self.paints.slots).argmin())
        paint, depicted = mix(self.paint, paint, share), mix(self.depicted, self.guide, share)
        self.paints.store(slot, paint)
        self.guides.store(slot, depicted)
        kept &= self.slots != slot
        slots, offsets = np.where(kept, self.slots, np.uint8(slot)), self.offsets * kept[..., None]
        return Carried(self.paints, self.guides, self.guide, slots, offsets, self.age)


def mix(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """`share` is the second picture's, at any size."""
    share = cv2.resize(share, first.shape[1::-1])
    return cv2.blendLinear(first, second, 1 - share, share)


def _slope(values: np.ndarray, across: int, down: int) -> np.ndarray:
    return cv2.Sobel(values, -1, across, down, scale=1 / 8, borderType=cv2.BORDER_REPLICATE)


def _grey(guide: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(guide, cv2.COLOR_RGBA2GRAY)
