"""Moving pictures and networks onto a device, and pictures back."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image
from torch import Tensor


def to_device[Network: torch.nn.Module](network: Network, device: torch.device) -> Network:
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def to_tensor(images: Sequence[Image.Image], device: torch.device) -> Tensor:
    """Pictures of one size and mode as `[B,C,H,W]`, from 0 to 1."""
    pixels = torch.from_numpy(np.stack([np.atleast_3d(np.asarray(image)) for image in images]))
    return pixels.to(device).permute(0, 3, 1, 2).contiguous().float().div_(255)


def to_image(picture: Tensor) -> Image.Image:
    """The first picture of a batch."""
    planes = picture[0].detach().float().mul(255).add_(0.5).clamp_(0, 255).byte().cpu().numpy()
    return Image.merge("RGB", [Image.fromarray(plane) for plane in planes])
