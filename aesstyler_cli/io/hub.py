"""Weights that are not bundled: a file that the user names, or a Hugging Face repository."""

import pickle
import re
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from aesstyler_cli.errors import InputError


def locate(source: str | Path, filename: str) -> Path:
    """A file, `filename` in a folder, or `filename` in the repository `owner/name`."""
    path = Path(source)
    if path.is_dir():
        path /= filename
    if path.is_file():
        return path
    is_repository = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source)
    if not is_repository or path.suffix in (".safetensors", ".pth", ".pt"):
        raise InputError(f"{path}: no such file")
    return _download(str(source), filename)


def _download(repository: str, filename: str) -> Path:
    from huggingface_hub import errors, file_exists, hf_hub_download  # slow to import, and rarely needed

    try:  # ask once: offline, the download itself would retry aloud for half a minute
        reachable = file_exists(repository, filename)
    except Exception:  # the connection errors are those of whichever HTTP library the client uses
        reachable = False
    try:
        return Path(hf_hub_download(repository, filename, local_files_only=not reachable))
    except (errors.EntryNotFoundError, OSError, ValueError) as error:
        raise InputError(
            f"{repository}: is not a file here, and its {filename} cannot be downloaded from Hugging Face "
            "(offline, or no such repository); connect, or name a local file"
        ) from error


def foreign_weights(source: str | Path) -> dict[str, torch.Tensor]:
    """Somebody else's state dict, as safetensors or as a PyTorch pickle of tensors alone."""
    path = locate(source, "model.safetensors")
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        weights = torch.load(path, map_location="cpu", weights_only=True)
        return {name.removeprefix("module."): value for name, value in weights.get("state_dict", weights).items()}
    except (
        SafetensorError,
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        AttributeError,
        LookupError,
    ) as error:
        raise InputError(f"{path}: is not a file of weights, or is damaged") from error
