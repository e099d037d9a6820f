"""95% intervals for a mean over two crossed samples: styles and contents, or questions and participants.

Results that share a style are not independent, and neither are those that share a content. Treating either side as
fixed gives intervals that are far too narrow.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

Interval = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)
_ERROR = 0.05  # the share of intervals that may miss the truth
_NORMAL = ndtri(1 - _ERROR / 2)


def _jackknife(residuals: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """How far the mean moves without each group, scaled so that the squares add up to the mean's variance."""
    sums, sizes = np.bincount(groups, residuals), np.bincount(groups)
    return sums / (len(residuals) - sizes) * math.sqrt(1 - 1 / len(sizes))


def _skewed(quantile: float, skewness: float) -> float:
    """A quantile of the studentised mean of skewed data (Hall 1992, "On the removal of skewness by transformation")."""
    a = skewness / 3
    return (math.cbrt(1 + 3 * a * (quantile - a / 2)) - 1) / a if abs(a) > 1e-6 else quantile


def mean_interval(
    values: ArrayLike, sides: Sequence[ArrayLike], limits: Interval = UNBOUNDED, counted: bool = False
) -> Interval | None:
    """Resample by leaving out each group of each of the two `sides` in turn: the two-way cluster jackknife.

    `values` is `[N]`, and a side is `[N]` labels. A side with one label counts as fixed; if both do, there is no
    interval. `counted` values, such as hits or points, can all agree by chance, which does not make their mean certain.
    """
    values = np.asarray(values, float)
    mean, groups = values.mean(), [np.unique(side, return_inverse=True)[1] for side in sides]
    residuals, groups = values - mean, [own for own in groups if own.any()]
    if not groups:
        return limits if counted else None
    fewest = min(own.max() + 1 for own in groups)
    moves = [_jackknife(residuals, own) for own in groups]
    variances = [own @ own for own in moves]
    noise = residuals.var(ddof=1) / len(values)  # each side's variance holds it, and it must count once
    error = math.sqrt(max(noise, *variances, sum(variances) - noise))
    low = high = mean
    if error > 0:
        t, skewness = stdtrit(fewest - 1, 1 - _ERROR / 2), sum((own**3).sum() for own in moves) / error**3
        low = mean - error * max(t, _skewed(_NORMAL, skewness))  # skewness may widen a side, but never narrows one
        high = mean - error * min(-t, _skewed(-_NORMAL, skewness))
    bottom, top = limits
    if top == math.inf and mean > bottom > -math.inf:
        # A loss's spread grows with its mean, so a sample that lacks the rare large losses understates both.
        high += (high - mean) * _NORMAL * error / (mean - bottom)
    if counted:
        unseen = 1 - _ERROR ** (1 / fewest)  # so large a share of the groups can escape the sample: the rule of three
        above, below = (top, bottom) if error > 0 else (mean, mean)
        low, high = min(low, above - unseen * (above - bottom)), max(high, below + unseen * (top - below))
    return float(max(low, bottom)), float(min(high, top))
