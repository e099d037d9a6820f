"""How a frame differs from what its carried paint depicts, and which places are therefore painted again."""

import cv2
import numpy as np

from aesstyler_cli.engine.video.flow import blurred

_BROAD = 8.0  # pixels: a change that is smoother than this is one of light, and not of shape
_LOST = 9.0, 22.0  # levels of changed shape: noise and compression stay below the first; at the second, paint is wrong
_RELIT = 8.0, 32.0  # levels of changed light: at the second, a thing would be painted with quite other marks
_STALE = 0.35  # the fault at which a place is painted again
_OTHER_STYLE = 48  # levels in a guide's last channel
_SPOT = 9  # pixels: the width of the spot of new paint that a stale pixel gets
_CUT_CORRELATION, _CUT_LEVELS = 0.5, 8.0  # after a cut, the frame is unlike the last in both pattern and value

_MEAN_OF_RGB = np.array([[1 / 3, 1 / 3, 1 / 3, 0]])


def magnitude(colours: np.ndarray) -> np.ndarray:
    """`[h,w,4]` as `[h,w]`: the root mean square of the first three channels."""
    return np.sqrt(cv2.transform(colours * colours, _MEAN_OF_RGB))


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return ((values - low) / (high - low)).clip(0, 1)


class Mismatch:
    """Of two guides `[h,w,4]`. `outside` is where the paint would have to come from beyond a keyframe's edge."""

    def __init__(self, guide: np.ndarray, depicted: np.ndarray, outside: np.ndarray) -> None:
        self._guide, self._depicted = guide, depicted
        self._difference = cv2.subtract(guide, depicted, dtype=cv2.CV_32F)
        self.light = blurred(self._difference, _BROAD)  # [h,w,4]
        shape = blurred(magnitude(self._difference - self.light), 1)
        self.lost = np.maximum(ramp(shape, *_LOST), outside)  # [h,w], 0 to 1

    @property
    def relit(self) -> np.ndarray:
        return ramp(magnitude(self.light), *_RELIT)

    def is_cut(self) -> bool:
        ours, theirs = (guide[::4, ::4, :3].astype(np.float32) for guide in (self._guide, self._depicted))
        if np.abs(ours - theirs).mean() < _CUT_LEVELS:
            return False
        ours, theirs = ours - ours.mean((0, 1)), theirs - theirs.mean((0, 1))
        return bool((ours * theirs).sum() <= _CUT_CORRELATION * np.linalg.norm(ours) * np.linalg.norm(theirs))

    def to_repaint(self, fault: np.ndarray) -> np.ndarray:
        """`[h,w]`: the share of new paint that each place takes, which is 0 in most."""
        stale = (fault > _STALE) | (np.abs(self._difference[..., 3]) > _OTHER_STYLE)
        grown = cv2.dilate(stale.astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_SPOT, _SPOT)))
        return blurred(255 * grown, 1).astype(np.float32) / 255
