"""`aesstyler stylize`."""

import math
import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.painting import paint
from aesstyler_cli.errors import InputError

_LOOK, _CLIPS = "The look", "Videos and animations"


def _numbers(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(f"--weights {text}: needs numbers with commas between, such as 2,1") from error


def _seconds(option: str, text: str | None, default: float) -> float:
    if text is None:
        return default
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", text):
        raise InputError(f"{option} {text}: needs seconds, or minutes and seconds, such as 12.5 or 1:30")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def stylize(
    contents: Annotated[
        list[Path], Argument(metavar="PHOTO...", help="Photos, videos or folders; - is standard input.")
    ],
    style: Annotated[
        Path, Argument(metavar="STYLE", help="An artwork, a folder of them, or a name from `aesstyler styles`.")
    ],
    out: Annotated[
        str | None,
        Option(
            "--out",
            "-o",
            metavar="PATH",
            help="A file, - for standard output, or a folder for PHOTO__STYLE.png (default: this one). "
            "A clip's file is .mp4, .webm, .gif or .webp.",
        ),
    ] = None,
    quality: Annotated[
        str | None,
        Option(metavar="fast|fine|best", help="How much time a painting takes (default: fine, and fast for clips)."),
    ] = None,
    strength: Annotated[float, Option(help="From 0 (the photo) to 2 (the boldest).", rich_help_panel=_LOOK)] = 1.0,
    keep_color: Annotated[
        bool, Option("--keep-color", help="Keep the photo's colours.", rich_help_panel=_LOOK)
    ] = False,
    style_scale: Annotated[float, Option(help="The marks' size, from 0.25 to 4.", rich_help_panel=_LOOK)] = 1.0,
    size: Annotated[
        int | None,
        Option(help="The result's long side in pixels (default: the photo's).", rich_help_panel=_LOOK),
    ] = None,
    blend: Annotated[
        list[Path] | None, Option(metavar="STYLE", help="A further style; repeatable.", rich_help_panel=_LOOK)
    ] = None,
    weights: Annotated[
        str | None,
        Option(metavar="W,W", help="The weights of STYLE and each --blend.", rich_help_panel=_LOOK),
    ] = None,
    mask: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="White where STYLE paints; again for each --blend.", rich_help_panel=_LOOK),
    ] = None,
    invert_mask: Annotated[
        bool, Option("--invert-mask", help="Paint where the masks are black.", rich_help_panel=_LOOK)
    ] = False,
    refine: Annotated[
        int, Option(help="Further steps of descent, such as 30; on --vgg, if it is given.", rich_help_panel=_LOOK)
    ] = 0,
    aesthetic: Annotated[float, Option(help="How far beauty may move the style: 0 to 2.", rich_help_panel=_LOOK)] = 1.0,
    seed: Annotated[int, Option(help="Another seed arranges the marks otherwise.", rich_help_panel=_LOOK)] = 0,
    faces: Annotated[bool, Option(help="Find faces, and keep their features.", rich_help_panel=_LOOK)] = True,
    start: Annotated[
        str | None, Option(metavar="TIME", help="Begin here, such as 12.5 or 1:30.", rich_help_panel=_CLIPS)
    ] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="Stop here.", rich_help_panel=_CLIPS)] = None,
    videos: Annotated[
        bool, Option("--videos", help="Paint the videos in folders too.", rich_help_panel=_CLIPS)
    ] = False,
    grid: Annotated[bool, Option("--grid", help="Draw one sheet of photos by styles (default: grid.png).")] = False,
    skip_existing: Annotated[bool, Option("--skip-existing", help="Leave results that are up to date.")] = False,
    recursive: Annotated[bool, Option("--recursive", "-r", help="Read subfolders too, and mirror them.")] = False,
    form: Annotated[
        str | None, Option("--format", metavar="NAME", help="png (default), jpg, webp, avif or tif, for stills.")
    ] = None,
    jpeg_quality: Annotated[int | None, Option(min=1, max=100, help="Lower makes smaller files (default: 95).")] = None,
    keep_metadata: Annotated[
        bool, Option("--keep-metadata", help="Keep the photo's date and copyright, never its place or camera.")
    ] = False,
    force: options.Force = False,
    as_json: options.Json = False,
    model: options.Model = None,
    scorer: options.ScorerFile = None,
    codebook: options.CodebookFile = None,
    vgg: options.VGGFile = None,
    device: options.Device = None,
) -> None:
    """Paint photos and videos in the style of an artwork."""
    from aesstyler_cli.io.plans import Destination
    from aesstyler_cli.io.video.clips import Excerpt

    if invert_mask and not mask:
        raise InputError("--invert-mask needs a --mask")
    to = Destination(
        out,
        form,
        grid,
        recursive=recursive,
        force=force,
        skip_existing=skip_existing,
        keep_metadata=keep_metadata,
        jpeg_quality=jpeg_quality,
        videos=videos,
        excerpt=Excerpt(_seconds("--start", start, 0.0), _seconds("--end", end, math.inf)),
    )
    controls = {  # the arguments of `Stylizer.stylize`; each counts in a result's digest
        "strength": strength,
        "keep_color": keep_color,
        "style_scale": style_scale,
        "size": size,
        "weights": _numbers(weights),
        "invert_mask": invert_mask,
        "refine": refine,
        "aesthetic": aesthetic,
        "seed": seed,
        "faces": faces,
        **({} if quality is None else {"quality": quality}),
    }
    networks = {"model": model, "scorer": scorer, "codebook": codebook, "vgg": vgg}
    paint(contents, style, to, controls, networks, device, as_json, blend or [], mask or [])
