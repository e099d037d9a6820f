"""Choosing a device, and moving pictures and networks onto it."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.checkpoints import Network

Device = str | torch.device | None

_LONGEST_CAUSE = 100  # characters; torch goes on with advice for programmers
_ROOM = 1 << 30  # bytes that a GPU must have free to be chosen: the networks and a painting's features


def choose_device(name: Device = None) -> torch.device:
    """CUDA, then Apple's MPS, then the CPU, unless one is named. A GPU that cannot work is passed over aloud."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        if name != "cpu" and (fault := _fault(name, _ROOM)):
            warnings.warn(f"using the CPU, because {name} does not work here ({fault})", RuntimeWarning, stacklevel=1)
            name = "cpu"
    elif fault := _fault(name):
        raise InputError(f"device '{name}' is not available here ({fault}); try cpu, cuda, cuda:1 or mps")
    # Once glibc has freed a block this large, it stops returning smaller ones to the system (see
    # M_MMAP_THRESHOLD in `man mallopt`). That saves thousands of page faults a picture, and is harmless elsewhere.
    torch.empty(31 << 20, dtype=torch.uint8)
    return torch.device(name)


def _fault(name: str | torch.device, room: int = 0) -> str | None:
    """Why a device cannot compute, if it cannot. One that is too old or is full only shows it when it is used."""
    try:
        torch.empty(room, dtype=torch.uint8, device=name)
        pixel = torch.ones(1, 1, 1, 1, device=name)
        torch.conv2d(pixel, pixel).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return re.split(r"\. |\n", str(error).strip())[0][:_LONGEST_CAUSE] or type(error).__name__
    return None


def mixed_precision(device: torch.device, wanted: bool = True) -> torch.autocast:
    """bfloat16 where the hardware computes in it; emulating it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=wanted and native)


def to_device(network: Network, device: torch.device) -> Network:
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def to_tensor(images: Sequence[Image.Image], device: torch.device) -> Tensor:
    """Pictures of one size and mode as `[B,C,H,W]`, from 0 to 1."""
    pixels = torch.from_numpy(np.stack([np.atleast_3d(np.asarray(image)) for image in images]))
    return pixels.to(device).permute(0, 3, 1, 2).contiguous().float().div_(255)


def to_image(picture: Tensor) -> Image.Image:
    """The first picture of a batch."""
    planes = picture[0].detach().float().mul(255).add_(0.5).clamp_(0, 255).byte().cpu().numpy()
    return Image.merge("RGB", [Image.fromarray(plane) for plane in planes])
