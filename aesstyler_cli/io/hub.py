"""Weights that are not bundled: a file that the user names, or a Hugging Face repository."""

import pickle
import re
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from aesstyler_cli.errors import InputError, is_out_of_memory


def locate(source: str | Path, filename: str, revision: str | None = None) -> Path:
    """A file, `filename` in a folder, or `filename` in the repository `owner/name`."""
    path = Path(source)
    if path.is_dir():
        path /= filename
    if path.is_file():
        return path
    is_repository = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source)
    if not is_repository or path.suffix in (".safetensors", ".pth", ".pt"):
        raise InputError(f"{path}: no such file")
    return _download(str(source), filename, revision)


def _download(repository: str, filename: str, revision: str | None) -> Path:
    from huggingface_hub import errors, file_exists, hf_hub_download  # slow to import, and rarely needed

    # Connection errors are those of whichever HTTP library the client uses, so any exception is caught.
    cause = "is not a file here, and Hugging Face has no such repository, or none that holds {}"
    try:  # ask once: offline, the download itself would retry aloud for half a minute
        reachable = file_exists(repository, filename, revision=revision)
    except errors.GatedRepoError:
        reachable, cause = False, "is gated; to get its {}, accept its terms on Hugging Face and run `hf auth login`"
    except Exception:
        reachable, cause = (
            False,
            "its {} cannot be downloaded from Hugging Face (offline?); connect, or name a local file",
        )
    try:
        return Path(hf_hub_download(repository, filename, revision=revision, local_files_only=not reachable))
    except Exception as error:
        if reachable:
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise InputError(f"{repository}: the download of {filename} broke off ({reason}); try again") from error
        raise InputError(f"{repository}: {cause.format(filename)}") from error


def foreign_weights(source: str | Path, revision: str | None = None) -> dict[str, torch.Tensor]:
    """Somebody else's state dict, as safetensors or as a PyTorch pickle of tensors alone."""
    path = locate(source, "model.safetensors", revision)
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
        if is_out_of_memory(error):
            raise
        raise InputError(
            f"{path}: is not a file of weights, or is damaged, or has the format from before PyTorch 1.6, which "
            "cannot be opened safely; if you trust such a file, `torch.load` it and `torch.save` it again"
        ) from error
