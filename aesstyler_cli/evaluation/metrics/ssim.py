"""SSIM between the luminances of result and content, with the Gaussian window of Wang et al. (2004)."""

import numpy as np
from skimage.metrics import structural_similarity

from aesstyler_cli.evaluation.metrics.base import Metric, Picture, Statistics
from aesstyler_cli.evaluation.report import Column


class SSIM(Metric):
    against = "content"
    columns = (Column("ssim", "SSIM", "higher", "ssim", (-1, 1)),)

    def features(self, picture: Picture) -> np.ndarray:
        return np.asarray(picture.small.convert("L"))

    def statistics(self, result: np.ndarray, reference: np.ndarray, artist: str) -> Statistics:
        similarity = structural_similarity(result, reference, gaussian_weights=True, use_sample_covariance=False)
        return {"ssim": float(similarity)}
