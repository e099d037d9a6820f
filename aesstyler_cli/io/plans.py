"""Which pictures a `stylize` command reads and which files it writes, settled before any work starts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.collections import find_pictures, folded, pair_name, unique_stems
from aesstyler_cli.io.files import check_outputs, file_identity
from aesstyler_cli.io.kinds import picture_mark
from aesstyler_cli.io.pictures import check_format


@dataclass(frozen=True)
class Plan:
    contents: list[Path]
    styles: list[Path]
    outputs: dict[tuple[Path, Path], Path]  # by content and style


def _inputs(path: Path, out_folder: Path) -> list[Path]:
    """Where results are written among the inputs, those of earlier runs are not inputs."""
    paths = find_pictures(path, recursive=False)
    if path.is_dir() and file_identity(path) == file_identity(out_folder):
        paths = [one for one in paths if not picture_mark(one)]
        if not paths:
            raise InputError(f"{path}: holds only earlier results; to paint them again, choose another --out")
    return paths


def plan_grid(content: Path, style: Path, out: Path, others: Sequence[Path | str | None]) -> Plan:
    check_format(out)
    contents, styles = _inputs(content, out.parent), _inputs(style, out.parent)
    check_outputs([out], [*contents, *styles, *others])
    return Plan(contents, styles, {})


def plan_results(content: Path, style: Path, out: str | None, others: Sequence[Path | str | None]) -> Plan:
    """`out` is text, because a slash at its end says that it is a folder. `others` are further inputs."""
    target = Path(out or ".")
    in_folder = content.is_dir() or style.is_dir() or target.is_dir() or (out or "").endswith(("/", "\\"))
    if in_folder and target.is_file():
        raise InputError(f"{target}: is a file, but the results need a folder")
    contents, styles = _inputs(content, target), _inputs(style, target)
    if in_folder:
        content_stems, style_stems = unique_stems(contents), unique_stems(styles)
        outputs = {
            (c, s): target / f"{pair_name(content_stems[c], style_stems[s])}.png" for s in styles for c in contents
        }
    else:
        check_format(target)
        outputs = {(content, style): target}
    name, count = Counter(folded(path.name) for path in outputs.values()).most_common(1)[0]
    if count > 1:
        raise InputError(f"{target / name}: two pairs would get this name; rename the inputs that contain '__'")
    check_outputs(outputs.values(), [*contents, *styles, *others])
    return Plan(contents, styles, outputs)
