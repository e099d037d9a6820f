"""Choosing a device, and the precision to compute in."""

import re
import warnings

import torch

from aesstyler_cli.errors import InputError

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
