"""The loop over a clip's frames.

Every few frames comes a keyframe, on which the places that the carried paint no longer fits are painted again. The
frames before it take their paint from both directions, so new marks fade in, and what is uncovered is painted at once.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from aesstyler_cli.engine.canvas import working_size
from aesstyler_cli.engine.compositing import Relight
from aesstyler_cli.engine.easel import Easel
from aesstyler_cli.engine.video.carrying import Carried, mix
from aesstyler_cli.engine.video.flow import sample
from aesstyler_cli.engine.video.mismatch import Mismatch
from aesstyler_cli.engine.video.parts import parts_around
from aesstyler_cli.engine.video.retouching import colour_response, retouched
from aesstyler_cli.errors import InputError

LONGEST_SIDE = 8192  # of 8K video

_INTERVAL = 6  # frames from one keyframe to the next
_MOST_LOST = 0.2  # of a frame; if more is lost, the keyframe comes at once
_BAD, _MOST_BAD = 0.8, 0.1  # a fault, and the share of a frame with it at which the interval is halved
_LEAST_GUIDE = 48  # pixels a side, which the flow's pyramid needs
_GUIDE_BLUR = 0.6  # pixels: finer detail would not survive resampling, and would count as change
_NEW_COLOURS = 0.6  # the change in a frame's colours, in their own deviations, at which statistics are taken anew
_LEAST_DEVIATION = 4.0  # levels


class Frame(NamedTuple):
    photo: Image.Image
    guide: np.ndarray  # [h,w,4]: its colours at half the working size, and which style paints where


def paint_frames(easel: Easel, photos: Iterable[Image.Image]) -> Iterator[Image.Image]:
    """The photos are of one size. At most `_INTERVAL` of them are read ahead."""
    if easel.options.strength == 0:
        yield from photos
        return
    shot = None
    for frame in _frames(easel, photos):
        if shot and shot.follow(frame):
            if shot.is_due():
                yield from shot.finish()
            continue
        if shot:
            yield from shot.finish()
        shot = Shot(easel, frame)
        yield easel.composite(Image.fromarray(shot.carried.paint), frame.photo, shot.light)
    if shot:
        yield from shot.finish()


class Shot:
    """The frames from one cut to the next, which share their statistics and their paint."""

    def __init__(self, easel: Easel, first: Frame) -> None:
        self.easel = easel
        self.carried = Carried.start(self._paint_afresh(first), first.guide)
        self.waiting: list[tuple[Frame, Carried]] = []

    def follow(self, frame: Frame) -> bool:
        """Carry the paint on to a frame, unless it comes after a cut."""
        carried = self.carried.moved_to(frame.guide)
        if carried.mismatch.is_cut():
            return False
        self.carried = carried
        self.waiting.append((frame, carried))
        return True

    def is_due(self) -> bool:
        hurried = len(self.waiting) >= _INTERVAL // 2 and (self.carried.fault > _BAD).mean() > _MOST_BAD
        return bool(hurried or len(self.waiting) == _INTERVAL or self.carried.mismatch.lost.mean() > _MOST_LOST)

    def finish(self) -> Iterator[Image.Image]:
        """Make the last frame a keyframe, and yield all that have waited for it."""
        if not self.waiting:
            return
        photos, old_light = [frame.photo for frame, _ in self.waiting], self.light
        paintings = list(self._backwards())
        for done, photo in enumerate(photos, 1):
            light = _between(old_light, self.light, done / len(photos))
            yield self.easel.composite(Image.fromarray(paintings.pop()), photo, light)

    def _backwards(self) -> Iterator[np.ndarray]:
        """The paintings of the waiting frames, from the keyframe back. Each frame is let go as soon as it is done."""
        count, (key, _) = len(self.waiting), self.waiting.pop()
        paint, share = self._paint_stale(key)
        forwards = [carried.paint for _, carried in self.waiting]  # before a slot that they come from is reused
        if paint is not None:
            self.carried = self.carried.repainted(paint, share)
        yield self._retouched(key, self.carried)
        back = Carried.start(self.carried.paint, self.carried.depicted, slots=1)
        while self.waiting:
            time, (frame, forth), forward = len(self.waiting) / count, self.waiting.pop(), forwards.pop()
            if paint is None:
                yield self._retouched(frame, forth)
                continue
            back = back.moved_to(frame.guide)
            weight = _backward_weight(forth, back, time * sample(share, back.places))
            both, depicted = mix(forward, back.paint, weight), mix(forth.depicted, back.depicted, weight)
            mismatch = Mismatch(frame.guide, depicted, np.zeros(weight.shape, bool))
            yield retouched(both, _opaque(frame.photo), depicted, mismatch, self.response)

    def _paint_afresh(self, frame: Frame) -> np.ndarray:
        """Paint a whole frame, and take the shot's statistics from it."""
        self.statistics = self.easel.new_statistics()
        painting, self.light = self.easel.paint(frame.photo, self.statistics)
        paint = np.asarray(painting)
        self.colours, self.response = _colours(frame.guide), colour_response(frame.guide, paint)
        return paint

    def _paint_stale(self, frame: Frame) -> tuple[np.ndarray | None, np.ndarray]:
        """New paint for a keyframe, if it needs any, and each place's share of it."""
        colours = _colours(frame.guide)
        deviation = max(_LEAST_DEVIATION, min(colours[1].mean(), self.colours[1].mean()))
        if np.abs(colours - self.colours).sum(0).mean() > _NEW_COLOURS * deviation:  # a fade, or a turn to another view
            return self._paint_afresh(frame), np.ones(frame.guide.shape[:2], np.float32)
        share = self.carried.mismatch.to_repaint(self.carried.fault)
        if not share.any():
            return None, share
        painting, _ = self.easel.paint(frame.photo, self.statistics, parts_around(share > 0))
        return np.asarray(painting), share

    def _retouched(self, frame: Frame, carried: Carried) -> np.ndarray:
        return retouched(carried.paint, _opaque(frame.photo), carried.depicted, carried.mismatch, self.response)


def _frames(easel: Easel, photos: Iterable[Image.Image]) -> Iterator[Frame]:
    styles = None
    for photo in photos:
        if max(photo.size) > LONGEST_SIDE:
            raise InputError(f"frames of {photo.width} x {photo.height} are past the limit of {LONGEST_SIDE} a side")
        width, height = (max(_LEAST_GUIDE, side // 2) for side in working_size(photo.size))
        if styles is None:  # masks stay on the screen, so paint that crosses one's edge goes stale
            shares = easel.canvas.regions.shares((width, height))
            index = sum(number * share[0, 0].numpy() for number, share in enumerate(shares))
            styles = np.broadcast_to(255 * index / max(1, len(shares) - 1), (height, width)).astype(np.uint8)
        small = cv2.resize(_opaque(photo), (width, height), interpolation=cv2.INTER_AREA)
        yield Frame(photo, np.dstack([cv2.GaussianBlur(small, (3, 3), _GUIDE_BLUR), styles]))


def _opaque(photo: Image.Image) -> np.ndarray:
    """On grey, against which both dark and light things have edges."""
    if photo.mode == "RGBA":
        photo = Image.composite(photo, Image.new("RGB", photo.size, "grey"), photo)
    return np.asarray(photo)


def _colours(guide: np.ndarray) -> np.ndarray:
    """`[2,3]`: each channel's mean and deviation."""
    return np.reshape(cv2.meanStdDev(guide), (2, 4))[:, :3]


def _backward_weight(forth: Carried, back: Carried, fade: np.ndarray) -> np.ndarray:
    """The share of the next keyframe's paint: as the fade has it, except where only one side shows the frame."""
    forward = (1.01 - forth.fault) ** 2
    backward = (1.01 - back.fault) ** 2 * np.maximum(fade, forth.fault / 2)
    return backward / (backward + (1 - fade) * forward)


def _between(first: Relight | None, second: Relight | None, time: float) -> Relight | None:
    if first is None or second is None:
        return None
    return first[0] + time * (second[0] - first[0]), first[1] + time * (second[1] - first[1])
