"""`aesstyler train`: one command for each network."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table, say
from aesstyler_cli.commands.usage import Command, Group
from aesstyler_cli.training import presets
from aesstyler_cli.training.baseline_presets import BaselineRecipe

if TYPE_CHECKING:
    from aesstyler_cli.training.loop import Job, Run

app = Typer(cls=Group, help="Train a network. The same command again resumes the run.", no_args_is_help=True)

Contents = Annotated[Path, Argument(help="A folder of photos.")]
Styles = Annotated[Path, Argument(help="A folder of artworks.")]
Out = Annotated[Path, Option("--out", "-o", help="The run's folder: weights, state, logs and sheets.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change one setting of the preset, such as steps=500; repeatable."),
]
SaveSeconds = Annotated[float, Option(min=0, help="Seconds between checkpoints.")]


def _check(out: Path, network: str, force: bool, *sources: str | None) -> None:
    from aesstyler_cli.training.folder import check_folder

    check_folder(out, network, sources, force)


def _train(make: Callable[[Run], Job], out: Path, device: str | None, seconds: float, as_json: bool) -> None:
    from aesstyler_cli.training.loop import start_run, train

    with start_run(out, device, Terminal(), seconds) as run:
        figures = train(make(run))
    if run.rank == 0:
        say(f"Weights, logs and any sheets are in {out}")
        print_json(figures) if as_json else print_table(["figure", "value"], figures.items())


@app.command(cls=Command)
def generator(
    contents: Contents,
    styles: Styles,
    out: Out = Path("runs/generator"),
    preset: Annotated[
        str,
        Option(
            help="bundled (the painter), collage (release 0.2's), full (the papers' scale, for a GPU), "
            "or a small version of another method: adain, magenta, linear or sanet."
        ),
    ] = "bundled",
    changes: Changes = None,
    start: Annotated[
        str | None, Option("--from", metavar="FILE|REPO|bundled", help="Fine-tune this generator.")
    ] = None,
    encoder: Annotated[str | None, options.weights("The result of `train encoder` (default: bundled).")] = None,
    save_seconds: SaveSeconds = 120,
    as_json: options.Json = False,
    force: options.Force = False,
    scorer: options.ScorerFile = None,
    codebook: Annotated[
        str | None,
        options.weights("The codebook (default: the bundled one if it fits, or one built from STYLES)."),
    ] = None,
    vgg: options.VGGFile = None,
    device: options.Device = None,
) -> None:
    """Train the generator that `stylize` paints with."""
    from aesstyler_cli.training.baseline import BaselineJob
    from aesstyler_cli.training.collage import CollageJob
    from aesstyler_cli.training.painter import PainterJob
    from aesstyler_cli.training.sources import Sources

    _check(out, "generator", force, start, encoder)
    sources = Sources(start, encoder, scorer, codebook, vgg)
    recipe = sources.recipe(preset, changes or [], out)
    jobs = {presets.PainterRecipe: PainterJob, presets.CollageRecipe: CollageJob, BaselineRecipe: BaselineJob}
    job: Callable[..., Job] = jobs[type(recipe)]
    _train(lambda run: job(recipe, run, contents, styles, sources), out, device, save_seconds, as_json)


@app.command(cls=Command)
def encoder(
    contents: Contents,
    styles: Styles,
    out: Out = Path("runs/encoder"),
    preset: Annotated[str, Option(help="bundled (the painter's) or collage.")] = "bundled",
    changes: Changes = None,
    save_seconds: SaveSeconds = 120,
    as_json: options.Json = False,
    force: options.Force = False,
    vgg: options.VGGFile = None,
    device: options.Device = None,
) -> None:
    """Distil an encoder from VGG-16."""
    from aesstyler_cli.training.encoder import EncoderJob
    from aesstyler_cli.training.settings import choose
    from aesstyler_cli.training.state import stored_settings

    _check(out, "encoder", force, vgg)
    recipe = choose(presets.ENCODER, preset, changes or [], stored_settings(out))
    _train(lambda run: EncoderJob(recipe, run, contents, styles, vgg), out, device, save_seconds, as_json)


@app.command(cls=Command)
def scorer(
    ratings: Annotated[
        Path,
        Argument(help="A CSV of image,score, or a folder with ratings.csv or TAD66K's train.csv and test.csv."),
    ],
    images: Annotated[Path | None, Option(help="Where the rated pictures are (default: beside the CSV).")] = None,
    unrated: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="A folder of unrated pictures to distil on; repeatable.")
    ] = None,
    out: Out = Path("runs/scorer"),
    preset: Annotated[str, Option(help="bundled (few ratings, DINOv2 teaches) or tad66k (many).")] = "bundled",
    changes: Changes = None,
    save_seconds: SaveSeconds = 120,
    as_json: options.Json = False,
    force: options.Force = False,
    device: options.Device = None,
) -> None:
    """Fit TANet to people's ratings."""
    from aesstyler_cli.training.scorer import ScorerJob
    from aesstyler_cli.training.settings import choose

    _check(out, "scorer", force)
    recipe = choose(presets.SCORER, preset, changes or [])
    _train(lambda run: ScorerJob(recipe, run, ratings, images, unrated or []), out, device, save_seconds, as_json)


@app.command(cls=Command)
def classifier(
    works: Annotated[Path, Argument(help="Artworks, as <artist>/<work> or <Movement>/<artist>_<title>.")],
    out: Out = Path("runs/classifier"),
    preset: Annotated[str, Option(help="head (on VGG-16), dinov2 (a head too) or paper (all of VGG-16).")] = "head",
    changes: Changes = None,
    save_seconds: SaveSeconds = 600,
    as_json: options.Json = False,
    force: options.Force = False,
    backbone: options.Backbone = None,
    device: options.Device = None,
) -> None:
    """Train the artist classifier behind the deception rate."""
    from aesstyler_cli.training.classifier import classifier_job
    from aesstyler_cli.training.settings import choose

    _check(out, "classifier", force, backbone)
    recipe = choose(presets.CLASSIFIER, preset, changes or [])
    _train(lambda run: classifier_job(recipe, run, works, backbone), out, device, save_seconds, as_json)
