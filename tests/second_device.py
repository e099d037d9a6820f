"""A stand-in for Apple's MPS that computes on the CPU.

Its tensors say that they are on "mps". Like a real device it refuses to mix them with the CPU's, and it refuses what
MPS lacks in some release of torch that we support.
"""

from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

DEVICE = torch.device("mps")
MISSING = {"linalg_eigh", "linalg_eigvalsh", "linalg_eig", "linalg_qr", "linalg_lstsq", "linalg_matrix_exp", "mode"}
MISSING_BACKWARD = {"grid_sample", "cdist"}
MAY_MIX = {"copy_", "to", "_has_compatible_shallow_copy_type", "__set__", "expand_as", "view_as"}


class OnDevice(Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def new_empty(self, *args, **kwargs):  # `deepcopy` needs it to keep the class
        return super().new_empty(*args, **kwargs).as_subclass(OnDevice)


class SecondDevice(TorchFunctionMode):
    operations = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        there = any(isinstance(tensor, OnDevice) for tensor in tensors)
        if name == "__get__" and there and function.__self__ in (Tensor.device, Tensor.is_cpu):
            return DEVICE if function.__self__ is Tensor.device else False
        if name == "_parse_to" or function is torch.device:
            return function(*args, **kwargs)
        if there:
            self.operations += 1
            _check(name, args, kwargs, tensors)

        target = "cpu" if name == "cpu" else kwargs.get("device")
        if name == "to" and len(args) > 1 and not isinstance(args[1], torch.dtype):
            target = (DEVICE if isinstance(args[1], OnDevice) else "cpu") if torch.is_tensor(args[1]) else args[1]
            args = (args[0], args[1] if torch.is_tensor(args[1]) else _real(args[1]), *args[2:])
        if kwargs.get("device") is not None:
            kwargs["device"] = _real(kwargs["device"])
        if target is not None:
            there = torch.device(target).type == DEVICE.type
        elif name == "copy_":
            there = isinstance(args[0], OnDevice)
        assert not (there and kwargs.get("generator")), f"{name} draws on the device with the CPU's generator"

        def placed(tensor):
            assert not (there and tensor.dtype == torch.float64), f"{name} gives float64, which MPS lacks"
            if isinstance(tensor, OnDevice) == there:
                return tensor
            kind = OnDevice if there else Tensor
            if tensor.is_leaf and tensor.requires_grad:  # it must stay a leaf
                return tensor.detach().as_subclass(kind).requires_grad_()
            return tensor.as_subclass(kind)

        result = function(*args, **kwargs)
        return result if isinstance(result, torch.Size) else tree_map_only(Tensor, placed, result)


def _real(device):
    return "cpu" if torch.device(device).type == DEVICE.type else device


def _check(name, args, kwargs, tensors):
    assert name not in MISSING, f"MPS lacks {name}"
    assert name not in ("numpy", "__array__") or kwargs.get("force"), "NumPy cannot read a tensor on the device"
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        assert name not in MISSING_BACKWARD, f"MPS lacks the backward pass of {name}"
    if name == F.adaptive_avg_pool2d.__name__:
        assert not (torch.tensor(args[0].shape[2:]) % torch.tensor(args[1])).any(), "MPS pools only divisible sizes"
    if name in ("__getitem__", "__setitem__"):  # the CPU may index the device, and a slice may be copied either way
        indices = [leaf for leaf in tree_leaves(args[1]) if isinstance(leaf, Tensor)]
        tensors = [args[0], *(i for i in indices if isinstance(i, OnDevice)), *(args[2:] if indices else ())]
    places = {isinstance(t, OnDevice) for t in tensors if torch.is_tensor(t) and (t.ndim or isinstance(t, OnDevice))}
    assert name in MAY_MIX or len(places) < 2, f"{name} mixes the CPU's tensors with the device's"


@contextmanager
def second_device():
    before = torch.__future__.get_overwrite_module_params_on_conversion()
    torch.__future__.set_overwrite_module_params_on_conversion(True)  # so that `Module.to` can change their class
    try:
        with SecondDevice() as device:
            yield device
    finally:
        torch.__future__.set_overwrite_module_params_on_conversion(before)
