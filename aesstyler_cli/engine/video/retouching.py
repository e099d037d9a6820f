"""Making carried paint true to its frame: its light, and whatever no keyframe shows, such as a blink."""

import cv2
import numpy as np

from aesstyler_cli.engine.video.carrying import mix
from aesstyler_cli.engine.video.flow import blurred
from aesstyler_cli.engine.video.mismatch import Mismatch, magnitude

_FLICKER = 3.0  # levels: smaller changes of light are the camera's or the codec's, and are not followed
_TONE = 5.0  # pixels of a guide, over which the paint's own tone is averaged
_MOST_GAIN = 2.5  # on the frame's contrast; a nearly blank frame would ask for any amount
_RIDGE = 4.0**2  # levels squared, added to the variance of colours that the frame hardly has


def colour_response(guide: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """`[3,3]`: how the paint's colour changes with the frame's, by ridge regression."""
    ours, theirs = (
        cv2.resize(x, (48, 48), interpolation=cv2.INTER_AREA)[..., :3].reshape(-1, 3) for x in (guide, paint)
    )
    covariance = np.cov(np.hstack([ours, theirs]).T)
    left, gains, right = np.linalg.svd(np.linalg.solve(covariance[:3, :3] + _RIDGE * np.eye(3), covariance[:3, 3:]).T)
    return (left * gains.clip(max=_MOST_GAIN) @ right).astype(np.float32)


def retouched(
    paint: np.ndarray, frame: np.ndarray, depicted: np.ndarray, mismatch: Mismatch, response: np.ndarray
) -> np.ndarray:
    """`paint` and `frame` are `[H,W,3]`, and `depicted` is the guide that the paint shows."""
    size, of_guide = paint.shape[1::-1], np.pad(response, ((0, 0), (0, 1)))
    followed = 1 - _FLICKER / np.maximum(magnitude(mismatch.light), _FLICKER)
    result = paint
    if followed.any():
        light = cv2.transform(mismatch.light, of_guide) * cv2.merge([followed] * 3)
        result = cv2.add(paint, _enlarged(light, size), dtype=cv2.CV_8U)
    if mismatch.lost.any():  # there the frame itself shows, in the colours of the paint around it
        small = cv2.resize(paint, depicted.shape[1::-1], interpolation=cv2.INTER_AREA)
        tone = blurred(small - cv2.transform(depicted.astype(np.float32), of_guide), _TONE)
        plain = cv2.add(cv2.transform(frame.astype(np.int16), response), _enlarged(tone, size), dtype=cv2.CV_8U)
        result = mix(result, plain, mismatch.lost)
    return result


def _enlarged(levels: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(levels.round().astype(np.int16), size)  # half the memory of floats
