"""Which files a `stylize` command writes, and from which pictures, settled before any work starts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from aesstyler_cli.errors import InputError
from aesstyler_cli.io import kinds
from aesstyler_cli.io.files import check_outputs, check_suffix
from aesstyler_cli.io.inputs import PIPE, PIPE_NAME, Files, find_inputs
from aesstyler_cli.io.named_styles import find_style
from aesstyler_cli.io.names import folded, pair_name, unique_stems
from aesstyler_cli.io.pictures import WRITERS, check_format, read_picture
from aesstyler_cli.io.progress import Reporter
from aesstyler_cli.io.video.clips import WHOLE, Excerpt
from aesstyler_cli.io.video.formats import CLIP_WRITERS, is_animation, is_video

_MOST_CELLS = 1000
_NAME_DIGITS = 8  # of a photo's digest, in the name of a result whose usual name is taken
_ONLY_STILLS, _ONLY_CLIPS = WRITERS.keys() - CLIP_WRITERS, {*CLIP_WRITERS} - WRITERS.keys()
_ANY_PAINTING = kinds.Kind("result", lambda path: kinds.RESULT.recognises(path) or kinds.SHEET.recognises(path))


@dataclass(frozen=True)
class Destination:
    """Where and how a command's results go. `out` is text, because a slash at its end says that it is a folder."""

    out: str | None = None
    format: str | None = None
    grid: bool = False
    sheet_name: str = "grid"  # its stem, where `out` does not give one
    recursive: bool = False
    force: bool = False
    skip_existing: bool = False
    keep_metadata: bool = False
    jpeg_quality: int | None = None
    videos: bool = False  # whether those in folders are painted
    excerpt: Excerpt = WHOLE

    @property
    def piped(self) -> bool:
        return self.out == str(PIPE)

    @property
    def suffix(self) -> str:
        suffix = f".{(self.format or 'png').lower().lstrip('.')}"
        if suffix in _ONLY_CLIPS:
            raise InputError(f"--format is for stills; name a clip's format in its file, as in -o out{suffix}")
        if suffix not in WRITERS:
            raise InputError(f"--format {self.format}: must be one of {', '.join(name[1:] for name in WRITERS)}")
        return suffix


@dataclass(frozen=True)
class Output:
    """One file to write: a photo in a style, or for a grid, each of several photos in each of several styles."""

    path: Path
    photos: Sequence[Path]
    styles: Sequence[Path]
    moving: bool = False  # whether it is a clip, of which the photo is the source


def plan_outputs(
    contents: Sequence[Path],
    style: Path | Sequence[Path],
    to: Destination,
    others: Sequence[Path | str | None],
    files: Files,
    reporter: Reporter,
) -> list[Output]:
    """The outputs, grouped by style. `others` are further inputs, such as masks, which must not be replaced."""
    target = Path(to.out or ".")
    style = find_style(style) if isinstance(style, Path) else style
    many = len(contents) > 1 or contents[0].is_dir() or not isinstance(style, Path) or style.is_dir()
    in_folder = _is_folder(to, many)
    folder = target if in_folder else target.parent
    styles = find_inputs(style, folder, to.recursive, reporter) if isinstance(style, Path) else style
    places = {
        photo: folder / _subfolder(photo, content, len(contents) > 1 and to.recursive)
        for content in contents
        for photo in find_inputs(content, folder, to.recursive, reporter, to.videos)
    }
    if to.grid and len(places) * len(styles) > _MOST_CELLS:
        raise InputError(f"a grid holds at most {_MOST_CELLS} results, not {len(places) * len(styles)}")
    clips = [photo for photo in places if is_video(photo) or is_animation(files.source(photo))]
    if not in_folder and clips and not (to.grid or to.piped or target.suffix.lower() in _ONLY_STILLS):
        outputs = [Output(target, clips, styles, moving=True)]
    elif not in_folder:
        outputs = [Output(target.with_suffix(to.suffix) if to.piped else target, list(places), styles)]
    elif to.grid:
        grid = Output(folder / (to.sheet_name + to.suffix), list(places), styles)
        outputs = [_beside_others(grid, to.sheet_name, None, files)]
    else:
        outputs = _pairs(places, styles, to.suffix, files)
    _check_format(next((output for output in outputs if not output.moving), outputs[0]), to, files)
    if not to.piped:
        check_outputs([(output.path, _ANY_PAINTING) for output in outputs], [*places, *styles, *others], to.force)
    _account_for_clips(clips, outputs, to, reporter)
    return outputs


def _account_for_clips(clips: Sequence[Path], outputs: Sequence[Output], to: Destination, reporter: Reporter) -> None:
    moving = {output.photos[0] for output in outputs if output.moving}
    if to.excerpt != WHOLE and not clips:
        raise InputError("--start and --end are for videos and animations")
    if stilled := [clip for clip in clips if clip not in moving]:
        name = f"{len(stilled)} clips" if stilled[1:] else PIPE_NAME if stilled[0] == PIPE else stilled[0]
        reporter.say(f"{name}: only the first frame is painted; for all, give -o a file in {', '.join(CLIP_WRITERS)}")


def _is_folder(to: Destination, many: bool) -> bool:
    """Whether `--out` is a folder, in which the names are ours to choose."""
    target, several = Path(to.out or "."), many and not to.grid
    suffix = target.suffix.lower()
    if to.piped and several:
        raise InputError("-o -: standard output takes one picture; give one photo and one style, or --grid")
    if to.piped or target.is_dir():
        return not to.piped
    named_folder = (to.out or "").endswith(("/", "\\"))
    if "*" in target.name or (several and suffix in (*WRITERS, *CLIP_WRITERS) and not named_folder):
        hint = f"-o {target.parent}/ --format {suffix[1:] if suffix in WRITERS else 'jpg'}"
        raise InputError(f"{target}: give a folder, in which each result is named after its photo: {hint}")
    in_folder = several or named_folder or bool(to.format and not suffix)
    if in_folder and target.is_file():
        raise InputError(f"{target}: is a file, but the results need a folder")
    return in_folder


def _check_format(output: Output, to: Destination, files: Files) -> None:
    path = output.path
    if output.moving:
        check_suffix(path, dict.fromkeys([*CLIP_WRITERS, *WRITERS]))
        return
    if path.suffix.lower() in _ONLY_CLIPS:
        read_picture(files.source(output.photos[0]))  # the fault may be that of an animation that cannot be opened
    check_format(path)
    form = WRITERS[path.suffix.lower()]["format"]
    if to.format and WRITERS[to.suffix]["format"] != form:
        raise InputError(f"{path}: is not in --format {to.format}; give only one of the two")
    if to.jpeg_quality and form != "JPEG":
        raise InputError(f"--jpeg-quality is for JPEG results, not {form}; add --format jpg")


def _subfolder(photo: Path, content: Path, with_name: bool) -> Path:
    """A tree is mirrored. Of several trees, each goes under its own name, as with `cp -r`."""
    if photo == content:
        return Path()
    return Path(content.resolve().name if with_name else "", photo.parent.relative_to(content))


def _pairs(places: dict[Path, Path], styles: Sequence[Path], suffix: str, files: Files) -> list[Output]:
    neighbours = defaultdict(list)
    for photo, place in places.items():
        neighbours[folded(str(place))].append(photo)
    stems = {photo: stem for photos in neighbours.values() for photo, stem in unique_stems(photos).items()}
    stems[PIPE] = "stdin"  # a name that starts with a dash would be taken for an option
    outputs: dict[str, Output] = {}
    for style, style_stem in unique_stems(styles).items():
        for photo, place in places.items():
            name = pair_name(stems[photo], style_stem) + (CLIP_WRITERS[0] if is_video(photo) else suffix)
            output = Output(place / name, [photo], [style], moving=is_video(photo))
            output = _beside_others(output, stems[photo], style_stem, files)
            if outputs.setdefault(folded(str(output.path)), output) is not output:
                raise InputError(f"{output.path}: two pairs would get this name; rename the inputs that contain '__'")
    return list(outputs.values())


def _beside_others(output: Output, stem: str, style_stem: str | None, files: Files) -> Output:
    """Where our name holds another photo's result, as two years' `IMG_1.jpg` make it, this photo's digest is added."""
    theirs = kinds.picture_mark(output.path)[2:3]
    if not theirs or theirs == [ours := files.digest(output.photos)]:
        return output
    stem = f"{stem}-{ours[:_NAME_DIGITS]}"
    return replace(output, path=output.path.with_stem(pair_name(stem, style_stem) if style_stem else stem))
