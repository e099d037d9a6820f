"""Pictures that come as numbers: arrays, tensors, and files with more than 8 bits to a sample."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
from PIL import Image

from aesstyler_cli.errors import InputError

_CHANNELS = (1, 3, 4)  # grey, RGB and RGBA
_OVERSHOOT = 0.1  # resampling and sharpening leave floats a little outside their range
_BRIGHTEST_FLOAT = 8  # three stops above white are an HDR picture's highlights; beyond that, white cannot be 1


@runtime_checkable
class Array(Protocol):
    """A NumPy array or a torch tensor, named without importing torch."""

    @property
    def shape(self) -> Any: ...

    @property
    def dtype(self) -> Any: ...


def to_numpy(array: Any) -> np.ndarray:
    """The values as height by width by channels. A tensor has its channels first, and may be a batch of one."""
    if not hasattr(array, "detach"):
        values = np.asarray(array)
    else:
        values = (array.float() if array.is_floating_point() else array).numpy(force=True)  # NumPy has no bfloat16
        values = values[0] if values.ndim == 4 and len(values) == 1 else values
        values = np.moveaxis(values, 0, 2) if values.ndim == 3 and len(values) in _CHANNELS else values
    if values.ndim not in (2, 3) or np.atleast_3d(values).shape[2] not in _CHANNELS or not values.size:
        raise InputError(
            f"the array: has the shape {tuple(array.shape)}, but a picture is height by width, with 3 or 4 channels "
            "or none"
        )
    return np.atleast_3d(values)


def from_array(array: Array) -> Image.Image:
    """8-bit values, or floats from 0 to 1. With anything else, which value is white would be a guess."""
    values = to_numpy(array)
    if values.dtype == np.uint8:
        return eight_bit(values, 255)
    if values.dtype.kind not in "fb":
        raise InputError(f"the array: holds {values.dtype}; give uint8, or floats from 0 to 1")
    low, high = values.min(), values.max()
    if not -_OVERSHOOT <= low <= high <= 1 + _OVERSHOOT:
        raise InputError(f"the array: runs from {low:g} to {high:g}; give floats from 0 to 1, or uint8")
    return eight_bit(values, 1)


def white_level(values: np.ndarray) -> float:
    """Floats and 32-bit integers do not say which value is white: take the least usual one that holds them."""
    floating = values.dtype.kind == "f"
    if not floating and values.itemsize < 4:
        return np.iinfo(values.dtype).max
    peak = np.max(values, where=np.isfinite(values), initial=0)
    if floating and peak <= _BRIGHTEST_FLOAT:
        return 1
    slack = 1 + _OVERSHOOT if floating else 1
    return next((white for white in (255, 2**16 - 1, 2**31 - 1) if peak <= white * slack), 2**32 - 1)


def eight_bit(values: np.ndarray, white: float) -> Image.Image:
    """Scaled so that `white` is 255. Pillow's `convert` would clip instead."""
    if (values.dtype, white) != (np.uint8, 255):
        scaled = np.nan_to_num(np.multiply(values, 255 / white, dtype=np.float32), copy=False)
        values = scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
    return Image.fromarray(values[..., 0] if values.shape[2:] == (1,) else values)
