"""Optical flow that holds still where the picture gives no evidence of motion.

Dense flow is noise on a blank wall, and marks that followed it would swim. So everything moves with the camera, except
where the dense flow explains the frame clearly better.
"""

from functools import lru_cache

import cv2
import numpy as np

_CORNERS, _LEAST_CORNERS = 160, 8  # that are tracked to find the camera's motion
_STILL = 0.08  # pixels: a corner that moves less has not moved
_STILL_SHARE = 0.3  # with this share of still corners, the camera is fixed and the rest is its subject
_INLIER = 0.3  # pixels by which a corner may miss the camera's motion
_CLEARLY = 0.85  # dense flow must leave less than this of the error: it fits part of anything new by dragging paint
_NOISE = 0.25  # levels by which dense flow fits better merely by following the noise
_EVIDENCE = 0.15  # levels of better fit, around a place, at which it is half trusted
_SHADOW = 4.0  # pixels: the least blur of a shadow's edge
_REACH = 4.0  # pixels over which evidence counts


@lru_cache(maxsize=4)
def grid(height: int, width: int) -> np.ndarray:
    """`[H,W,2]`: each pixel's x and y."""
    return np.dstack(np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)))


def sample(values: np.ndarray, places: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    """`values` at `places`, which are `[H,W,2]`. Beyond the edges, the outermost pixels repeat."""
    return cv2.remap(values, places, None, method, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    """Nearly a Gaussian, at the same cost for any width: two box filters."""
    side = 2 * round(1.2 * sigma) + 1
    return cv2.blur(cv2.blur(values, (side, side)), (side, side))


def optical_flow(frame: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`[H,W,2]`: from each pixel of one grey picture to the same thing in another."""
    here = grid(*frame.shape)
    camera = _camera_motion(frame, other)
    # Dense inverse search (Kroeger et al. 2016), down to the guide's own pixels
    search = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_FAST)
    search.setFinestScale(0)
    search.setVariationalRefinementIterations(2)
    search.setPatchStride(5)
    search.setGradientDescentIterations(10)
    dense = search.calc(frame, other, None)  # type: ignore[call-overload]
    ours, theirs = frame.astype(np.float32), other.astype(np.float32)
    camera_error, dense_error = (_error(ours - sample(theirs, here + flow)) for flow in (camera, dense))
    gains = _CLEARLY * camera_error - dense_error - _NOISE, dense_error - camera_error
    better, worse = (blurred(np.maximum(gain, 0), _REACH) for gain in gains)
    trust = better**2 / (better**2 + worse**2 + _EVIDENCE**2)
    return camera + cv2.merge([trust, trust]) * (dense - camera)


def _error(difference: np.ndarray) -> np.ndarray:
    """Without smooth changes, since shadows and exposure are not motion."""
    return blurred(np.abs(difference - blurred(difference, _SHADOW)), 1)


def _camera_motion(frame: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`[H,W,2]`: the affine motion that most corners share."""
    here = grid(*frame.shape)
    still = np.zeros_like(here)
    corners = cv2.goodFeaturesToTrack(frame, _CORNERS, qualityLevel=0.005, minDistance=max(frame.shape) / 30)
    if corners is None:
        return still
    moved, found, _ = cv2.calcOpticalFlowPyrLK(frame, other, corners, None, winSize=(15, 15))  # type: ignore[call-overload]
    corners, moved = corners[found.ravel() > 0], moved[found.ravel() > 0]
    if len(corners) < _LEAST_CORNERS or np.mean(np.linalg.norm(moved - corners, axis=-1) < _STILL) > _STILL_SHARE:
        return still
    affine, _ = cv2.estimateAffine2D(corners, moved, ransacReprojThreshold=_INLIER)
    return still if affine is None else cv2.transform(here, affine) - here
