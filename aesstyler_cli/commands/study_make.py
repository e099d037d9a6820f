"""`aesstyler study-make`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.compare import FitOption
from aesstyler_cli.commands.terminal import Terminal, say
from aesstyler_cli.errors import InputError


class Kind(StrEnum):
    style = "style"
    aesthetics = "aesthetics"
    ablation = "ablation"


def study_make(
    methods: options.Methods,
    kind: Annotated[Kind, Option(help="What is asked. Aesthetics hides the content and the style.")] = Kind.style,
    content_dir: options.ContentDir = Path("coco"),
    style_dir: options.StyleDir = Path("wikiart"),
    questions: Annotated[int, Option(min=1, max=200, help="How many pairs to ask about, at most.")] = 20,
    seed: options.Seed = 0,
    out: Annotated[Path, Option("--out", "-o", help="The page for participants.")] = Path("study.html"),
    key: Annotated[Path | None, Option(help="The key, for you alone (default: NAME-key.json beside the page).")] = None,
    fit: FitOption = None,
    force: options.Force = False,
) -> None:
    """Make a questionnaire that compares methods blind: a top three, or a choice between two."""
    from aesstyler_cli.io.files import check_suffix
    from aesstyler_cli.io.results import Inputs, common_results
    from aesstyler_cli.studies.questionnaire import make_study

    if len(methods) < 2:
        raise InputError("a study needs at least two folders of results")
    check_suffix(out, (".html", ".htm"))
    terminal, key = Terminal(), key or out.with_name(f"{out.stem}-key.json")
    results = common_results(methods, terminal)
    inputs = None if kind is Kind.aesthetics else Inputs(content_dir, style_dir)
    count = make_study(results, inputs, kind.value, questions, seed, out, key, terminal, fit, force)
    say(f"Wrote {count} questions. Send {out} to participants, and keep {key} to yourself")
