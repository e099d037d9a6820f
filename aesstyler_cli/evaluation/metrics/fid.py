"""The Fréchet distance between results and styles, on ArtFID's Inception-v3, which was trained on art."""

from collections.abc import Mapping, Sequence

import numpy as np

from aesstyler_cli.engine.devices import to_device, to_tensor
from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics, published
from aesstyler_cli.evaluation.networks import Networks, with_foreign_weights
from aesstyler_cli.evaluation.report import Column
from aesstyler_cli.io.hub import foreign_weights, locate
from aesstyler_cli.models.metric_networks import art_inception

_REPOSITORY, _FILE = "matthias-wright/art_inception", "art_inception.pth"
_SMALLEST_SAMPLE, _SAMPLES = 5000, 15  # the line to infinity is fitted on these, as in ArtFID


def frechet_distance(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Between the Gaussians fitted to two sets of `[N,D]` features.

    With each covariance written as `RᵀR`, the trace of `sqrt(Σ₁Σ₂)` is the sum of the singular values of `R₁R₂ᵀ`.
    Unlike a matrix square root, that stays exact and quick with fewer pictures than features.
    """
    a, b = (np.asarray(np.linalg.qr((x - x.mean(0)) / np.sqrt(len(x) - 1), mode="r")) for x in (ours, theirs))
    spread = np.square(a).sum() + np.square(b).sum() - 2 * np.linalg.norm(a @ b.T, "nuc")
    return max(0.0, float(np.square(ours.mean(0) - theirs.mean(0)).sum() + spread))


def frechet_distance_at_infinity(ours: np.ndarray, theirs: np.ndarray) -> float | None:
    """FID's bias is linear in 1/N (Chong and Forsyth, CVPR 2020), so a line through subsets of the pairs removes it."""
    if len(ours) < _SMALLEST_SAMPLE + _SAMPLES:
        return None
    random, sizes = np.random.default_rng(0), np.linspace(_SMALLEST_SAMPLE, len(ours), _SAMPLES, dtype=int)
    subsets = (random.permutation(len(ours))[:size] for size in sizes)
    return float(np.polyfit(1 / sizes, [frechet_distance(ours[own], theirs[own]) for own in subsets], 1)[1])


class FID(Metric):
    def __init__(self, networks: Networks) -> None:
        source = networks.weights.get("inception", _REPOSITORY)
        inception = with_foreign_weights(art_inception, foreign_weights(locate(source, _FILE)), source, "Inception-v3")
        self.device, self.inception = networks.device, to_device(inception, networks.device)
        self.columns = [
            published(Column(key, title, "lower", "fid", optional=key != "fid"), networks, "inception")
            for key, title in (("fid", "FID"), ("fid_inf", "FID∞"))
        ]

    def features(self, picture: Picture) -> np.ndarray:
        return self.inception(to_tensor([picture.small], self.device))[0].cpu().numpy()

    def statistics(self, result: np.ndarray, reference: np.ndarray, artist: str) -> Statistics:
        return {"embeddings": (result, reference)}

    def values(self, pairs: Sequence[Statistics], known: Mapping[str, float]) -> dict[str, float | None]:
        """A style counts once for each of its pairs, as in the published protocols."""
        ours, theirs = (np.array(side, float) for side in zip(*(pair["embeddings"] for pair in pairs), strict=True))
        plain, unbiased = (column.key for column in self.columns)
        return {
            plain: frechet_distance(ours, theirs) if len(pairs) > 1 else None,
            unbiased: frechet_distance_at_infinity(ours, theirs),
        }
