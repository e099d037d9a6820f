"""A training run's folder: what a run may replace in it, and the lock that keeps a second run out."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from aesstyler_cli.errors import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.collections import RUN_SHEETS, RUN_STATE
from aesstyler_cli.io.files import DRAFTS, check_outputs

_LOCK = "aesstyler.lock"
_SHEET_NAMES = f"{'[0-9]' * 7}.jpg"


def check_folder(folder: Path, network: str, sources: Iterable[str | None], force: bool) -> None:
    """A run replaces only its own weights. Without its state beside them, they are another run's finished work."""
    name = f"{network}.safetensors"
    inputs = [Path(source, name) if Path(source).is_dir() else source for source in sources if source]
    sheets = [(path, kinds.SHEET) for path in (folder / RUN_SHEETS).glob(_SHEET_NAMES)]
    weights = folder / name
    check_outputs([(weights, kinds.checkpoint(network)), *sheets], inputs, force)
    if weights.exists() and weights.stat().st_size and not (force or (folder / RUN_STATE).exists()):
        raise InputError(f"{weights}: is already there, with no run to resume; choose another --out, or give --force")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder for one run. The system frees the lock if the process is killed."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"{folder}: another run is training here; wait for it, or choose another --out") from error
    try:
        for draft in (*folder.glob(DRAFTS), *(folder / RUN_SHEETS).glob(DRAFTS)):  # left by a kill during a save
            draft.unlink()
        yield
    finally:
        lock.release()
        if made and {path.name for path in folder.iterdir()} <= {_LOCK}:  # a run that was refused leaves nothing
            (folder / _LOCK).unlink(missing_ok=True)
            for path in takewhile(lambda path: not any(path.iterdir()), made):
                path.rmdir()
