"""The palette distance: a sliced Wasserstein distance between the colours of result and style, in levels of 255."""

import numpy as np

from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.report import Column

# NumPy promises never to change RandomState's numbers, as it may those of default_rng.
_DIRECTIONS = np.random.RandomState(0).standard_normal((32, 3)).astype(np.float32)
_DIRECTIONS /= np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
_QUANTILES = np.arange(1, 100) / 100  # without the ends, where a single pixel decides


class Palette(Metric):
    columns = (Column("palette", "Palette distance", "lower", "palette"),)

    def features(self, picture: Picture) -> np.ndarray:
        """`[32,99]`: the quantiles of the pixels along each direction."""
        ranked = np.sort(_DIRECTIONS @ np.asarray(picture.small, np.float32).reshape(-1, 3).T)
        return ranked[:, (_QUANTILES * ranked.shape[1]).astype(int)]

    def statistics(self, result: np.ndarray, reference: np.ndarray, artist: str) -> Statistics:
        return {"palette": float(np.abs(result - reference).mean())}
