"""Digests that recognise an artwork under another name, size or compression: the DCT perceptual hash."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

_SIDE, _FREQUENCIES = 32, 8  # the usual sizes, which give 64 bits
_COSINES = np.cos(np.pi * np.outer(np.arange(_FREQUENCIES), np.arange(_SIDE) + 0.5) / _SIDE)
_MOST_BITS = 4  # resized and recompressed copies differ in no more; unrelated works differ in about 32


def work_digest(image: Image.Image) -> str:
    """Which of the picture's lowest frequencies are above their median, in hexadecimal."""
    grey = np.asarray(image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.LANCZOS), float)
    spectrum = (_COSINES @ grey @ _COSINES.T).round(3)  # so that rounding errors do not decide a flat picture's bits
    return np.packbits(spectrum > np.median(spectrum)).tobytes().hex()


def as_bits(digests: Iterable[str]) -> np.ndarray:
    return np.array([int(digest, 16) for digest in digests], np.uint64)


def alike(digest: str, others: np.ndarray) -> np.ndarray:
    """For each of the `others`, from `as_bits`, whether it shows the same work."""
    return np.bitwise_count(others ^ as_bits([digest])) <= _MOST_BITS


class KnownWorks:
    """`image in known` says whether a picture is a copy of one of the works."""

    def __init__(self, digests: Iterable[str]) -> None:
        self._bits = as_bits(digests)

    def __contains__(self, image: object) -> bool:
        return isinstance(image, Image.Image) and bool(alike(work_digest(image), self._bits).any())
