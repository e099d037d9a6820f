"""From the colour space that a file states to sRGB: ICC profiles, ITU-T H.273's codes, and PNG's gamma."""

import io
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image, ImageCms

_LINEAR, _PQ, _HLG = 8, 16, 18  # H.273's transfer codes; viewers show the others as they show sRGB
_SRGB, _BT2020 = 1, 9  # its codes for primaries
_D65 = (0.3127, 0.3290)  # the chromaticity of sRGB's white
_PRIMARIES = {  # x and y of red, green and blue, from H.273's table 2
    _SRGB: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    _BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    11: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # DCI-P3, whose white the eye adapts to
    12: ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060)),  # Display P3
}
_WHITE_NITS = 203  # of white paper in an HDR picture (ITU-R BT.2408)
_HLG_NITS, _HLG_GAMMA = 1000, 1.2  # BT.2100's reference display
_KNEE = 0.7  # of white's light, which is level 218: nothing darker is compressed
_PEAK_QUANTILE = 0.999  # a few glints may clip, so that they do not dim the rest
_SAME_GAMMA = 0.05  # libpng's threshold for a gamma that is worth correcting
_STRIP = 1 << 20  # pixels converted at once, which bounds the memory
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


def to_srgb(image: Image.Image, info: Mapping[Any, Any]) -> Image.Image:
    """An L, RGB or CMYK picture in sRGB's colours, or the picture itself if it needs no change."""
    codes = info.get("nclx_profile") or {}
    primaries, transfer = codes.get("color_primaries", _SRGB), codes.get("transfer_characteristics")
    if (profile := info.get("icc_profile")) and transfer not in (_PQ, _HLG):  # no ICC profile can describe HDR
        transform = _icc_transform(profile, image.mode)
        return transform.apply(image) if transform else image
    if transfer in (_LINEAR, _PQ, _HLG) or (primaries != _SRGB and primaries in _PRIMARIES):
        return _from_codes(image.convert("RGB"), primaries, transfer)
    gamma = 0 if codes or "srgb" in info else info.get("gamma")
    if gamma and abs(2.2 * gamma - 1) > _SAME_GAMMA:
        return image.point(_encode(_LEVELS ** (1 / gamma)).tolist() * len(image.getbands()))
    return image


@lru_cache(maxsize=16)
def _icc_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile is sRGB already, or is one that viewers ignore (damaged, or another mode's)."""
    try:  # without its one-pixel cache, a transform may be shared by threads
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes(mode, (64, 64), np.random.default_rng(0).bytes(64 * 64 * 4))
    change = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 1 else None


def _from_codes(image: Image.Image, primaries: int, transfer: int | None) -> Image.Image:
    own = _to_xyz(primaries if primaries in _PRIMARIES else _BT2020 if transfer in (_PQ, _HLG) else _SRGB)
    matrix = np.linalg.solve(_to_xyz(_SRGB), own).T.astype(np.float32)
    curve = _linear_levels(transfer)

    def light(pixels: np.ndarray) -> np.ndarray:
        """In sRGB's primaries, with white at 1."""
        linear = curve[pixels]
        if transfer == _HLG:  # it stores the scene's light, which a display shows with more contrast
            luminance = linear @ own[1, :, None].astype(np.float32)
            linear *= _HLG_NITS / _WHITE_NITS * luminance ** (_HLG_GAMMA - 1)
        return (linear @ matrix).clip(0)

    pixels = np.array(image).reshape(-1, 3)
    sample = light(pixels[:: 1 + len(pixels) // _STRIP]).max(1)
    peak = float(np.quantile(sample, _PEAK_QUANTILE)) if transfer in (_PQ, _HLG) else 1
    for start in range(0, len(pixels), _STRIP):
        strip = pixels[start : start + _STRIP]
        strip[:] = _encode(_compress_highlights(light(strip), peak))
    return Image.fromarray(pixels.reshape(image.height, image.width, 3))


def _to_xyz(primaries: int) -> np.ndarray:
    xyz = np.array([(x / y, 1, (1 - x - y) / y) for x, y in (*_PRIMARIES[primaries], _D65)]).T
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])


def _linear_levels(transfer: int | None) -> np.ndarray:
    """The light of each of 256 levels. The constants are those of ITU-R BT.2100 and IEC 61966-2-1."""
    if transfer == _PQ:
        power = _LEVELS ** (1 / 78.84375)
        return 10_000 / _WHITE_NITS * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
    if transfer == _HLG:
        return np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    if transfer == _LINEAR:
        return _LEVELS
    return np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)


def _compress_highlights(light: np.ndarray, peak: float) -> np.ndarray:
    """Bring `peak` down to white, keeping hues: Reinhard's extended curve, above a knee."""
    if peak <= 1:
        return light
    brightest = light.max(1, keepdims=True).clip(_KNEE)
    above, top = (brightest - _KNEE) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
    return light * (_KNEE + (1 - _KNEE) * above * (1 + above / top**2) / (1 + above)) / brightest


def _encode(light: np.ndarray) -> np.ndarray:
    """Light as sRGB's 8-bit levels."""
    light = light.clip(0, 1)
    return (255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055) + 0.5).astype("u1")
