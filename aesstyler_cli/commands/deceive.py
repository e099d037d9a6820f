"""`aesstyler deceive`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table, say
from aesstyler_cli.errors import InputError

_STYLES, _CONTENTS = 18, 300  # the paper's protocol
_HELD = "or those that --results holds"


def deceive(
    styles: Annotated[
        int | None, Option(min=1, help=f"How many artists, with one style each (default: {_STYLES}, {_HELD}).")
    ] = None,
    contents: Annotated[int | None, Option(min=1, help=f"How many photos (default: {_CONTENTS}, {_HELD}).")] = None,
    style_dir: options.StyleDir = Path("wikiart"),
    content_dir: options.ContentDir = Path("coco"),
    size: Annotated[int, Option(min=16, max=4096, help="The photos' short side.")] = 384,
    seed: options.Seed = 0,
    quality: options.Quality = "fine",
    export: Annotated[Path | None, Option(help="Only write the chosen inputs here, for another method.")] = None,
    results: Annotated[Path | None, Option(help="Judge this folder of CONTENT__STYLE results, not ours.")] = None,
    gallery: Annotated[Path | None, Option(help="Draw the most convincing deceptions in this picture or PDF.")] = None,
    as_json: options.Json = False,
    force: options.Force = False,
    classifier: options.ClassifierFile = None,
    backbone: options.Backbone = None,
    model: options.Model = None,
    scorer: options.ScorerFile = None,
    codebook: options.CodebookFile = None,
    device: options.Device = None,
) -> None:
    """Measure how often an artist classifier takes a result for the artist's own work."""
    from aesstyler_cli.evaluation.figures import gallery_output
    from aesstyler_cli.io.files import check_outputs
    from aesstyler_cli.io.results import Inputs, results_in, some

    if export and (results or gallery):
        raise InputError("--export only writes the inputs; judge with --results or --gallery in a second command")
    inputs, terminal = Inputs(content_dir, style_dir), Terminal()
    read = [*inputs.contents, *inputs.styles, *(results_in(results).values() if results else ())]
    check_outputs([gallery_output(gallery)], read, force)

    from aesstyler_cli.engine.options import PaintOptions
    from aesstyler_cli.engine.stylizer import Stylizer
    from aesstyler_cli.evaluation import deception, galleries
    from aesstyler_cli.evaluation.classifier import ArtistClassifier, load_classifier, training_works
    from aesstyler_cli.evaluation.networks import Networks
    from aesstyler_cli.evaluation.selection import select, select_held

    PaintOptions(quality=quality)  # refuses a wrong one before any work
    saved = load_classifier(classifier)
    known, seen = saved.architecture["artists"], training_works(saved) or ()
    if not results:
        selection = select(inputs, known, styles or _STYLES, contents or _CONTENTS, size, seed, terminal, seen)
    else:
        selection = held = select_held(inputs, known, results, size, terminal)
        if styles or contents:
            counts = styles or len(set(held.styles.values())), contents or len(held.contents)
            selection = select(inputs, known, *counts, size, seed, terminal, seen, held.styles)
    if export:
        selection.export(export, terminal, force)
        say(f"Wrote {len(selection.styles)} styles and {len(selection.contents)} contents to {export}")
        if as_json:
            print_json({"results_expected": list(selection.pairs().values())})
        return
    judge = ArtistClassifier(saved, Networks(device=device), backbone)
    if results:
        pictures = deception.their_results(selection, results, terminal)
    else:
        pictures = deception.our_results(selection, Stylizer(model, scorer, codebook, device), quality, terminal)
    report, best = deception.measure(selection, pictures, judge, terminal)
    if gallery and best:
        galleries.write_gallery(galleries.deceptions(best, selection.styles), gallery)
    elif gallery:
        say(f"No result deceived the classifier, so {gallery} is not drawn")
    print_json(report) if as_json else _print_report(report)
    if missing := report["missing"]:
        say(f"{len(missing)} pairs are missing, and do not count: {some(missing, 20)}")
        raise Exit(1)


def _print_report(report: dict[str, Any]) -> None:
    low, high = report["interval"]
    contents, styles = ("-" if rate is None else f"{rate:.3f}" for rate in report["controls"].values())
    print_table(["artist", "rate"], [(artist, f"{rate:.3f}") for artist, rate in report["per_artist"].items()])
    print(f"\nDeception rate {report['deception_rate']:.3f} (95%: {low:.3f} to {high:.3f}), {report['pairs']} pairs")
    print(f"Controls: untouched contents {contents}, the styles themselves {styles}")
    if report["styles_seen"] is None:
        print("This classifier does not record its training works, so it may know the styles by heart")
    else:
        print(f"The classifier was trained on {report['styles_seen']} of the {report['styles']} styles")
