"""Safetensors files that describe themselves. `docs/formats.md` specifies them."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch.overrides import TorchFunctionMode

from aesstyler_cli.errors import InputError, is_out_of_memory
from aesstyler_cli.io.files import atomic
from aesstyler_cli.io.hub import locate

# Each kind has its own. Generators of version 2 name their architecture; encoders and runs may be the painter's.
FORMAT_VERSIONS = {"generator": 2, "encoder": 2, "run": 2, "scorer": 1, "codebook": 1, "classifier": 1, "faces": 1}
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the weights inside the package; a checkout has them beside it.
BUNDLED = _PACKAGE / "weights" if (_PACKAGE / "weights").is_dir() else _PACKAGE.parent / "weights"

Weights = str | Path | None


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    tensors: dict[str, torch.Tensor]
    kind: str
    id: str
    architecture: dict[str, Any]
    trained_with: dict[str, Any]

    def build[Network: torch.nn.Module](self, make: Callable[[], Network], prefix: str = "") -> Network:
        """A frozen network that holds the tensors whose names start with `prefix`."""
        try:
            return with_weights(make, self.tensors, prefix)
        except (RuntimeError, TypeError, KeyError) as error:
            if is_out_of_memory(error):
                raise
            raise InputError(
                f"{self.path}: its tensors do not fit its architecture; download or train it again"
            ) from error


class _Uninitialised(TorchFunctionMode):
    """Skips `nn.init`. On the meta device it fills nothing, but imports SymPy, which takes a third of a second."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        skipped = getattr(func, "__module__", None) == "torch.nn.init"
        return kwargs["tensor"] if skipped else func(*args, **kwargs or {})


def with_weights[Network: torch.nn.Module](
    make: Callable[[], Network], tensors: Mapping[str, torch.Tensor], prefix: str = ""
) -> Network:
    with torch.device("meta"), _Uninitialised():
        network = make()
    chosen = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
    network.load_state_dict({name: tensor.float() for name, tensor in chosen.items()}, assign=True)
    return network.eval().requires_grad_(False)


def save_checkpoint(
    path: Path,
    kind: str,
    tensors: Mapping[str, torch.Tensor],
    architecture: Mapping[str, Any],
    trained_with: Mapping[str, Any],
    half: bool = True,
) -> None:
    stored = {name: (t.half() if half else t).detach().cpu().contiguous() for name, t in tensors.items()}
    description = {
        "kind": kind,
        "format_version": FORMAT_VERSIONS[kind],
        "id": hashlib.sha256(save(stored)).hexdigest()[:16],
        "architecture": architecture,
        "trained_with": trained_with,
    }
    with atomic(path) as draft:  # one JSON string, because safetensors does not keep the order of keys
        draft.write_bytes(save(stored, {"aesstyler": json.dumps(description)}))


def load_checkpoint(source: Weights, *kinds: str) -> Checkpoint:
    """Open a file, a folder or a repository; None is the bundled file of the first kind."""
    path = locate(BUNDLED if source is None else source, f"{kinds[0]}.safetensors")
    try:
        with safe_open(path, "pt") as file:
            description = json.loads((file.metadata() or {})["aesstyler"])
            kind, version = description["kind"], description["format_version"]
            if version > FORMAT_VERSIONS.get(kind, version):
                raise InputError(f"{path}: has format version {version}; upgrade AesStyler to open it")
            if kind not in kinds:
                raise InputError(f"{path}: is of kind '{kind}'; give a file of kind '{kinds[0]}' here")
            if (kind, version) == ("generator", 1):
                description["architecture"].setdefault("name", "collage")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return Checkpoint(
                path,
                tensors,
                kind,
                description["id"],
                description["architecture"],
                description["trained_with"],
            )
    except (SafetensorError, OSError) as error:
        if is_out_of_memory(error):
            raise MemoryError from error
        raise InputError(f"{path}: is truncated or not a safetensors file; download or make it again") from error
    except (KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{path}: is not an AesStyler checkpoint; give a file of kind '{kinds[0]}'") from error
