"""`aesstyler deceive`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table, say
from aesstyler_cli.errors import InputError


def deceive(
    styles: Annotated[int, Option(min=1, help="How many artists, with one style each.")] = 18,
    contents: Annotated[int, Option(min=1, help="How many photos.")] = 300,
    style_dir: options.StyleDir = Path("wikiart"),
    content_dir: options.ContentDir = Path("coco"),
    size: Annotated[int, Option(min=16, max=4096, help="The photos' short side.")] = 384,
    seed: options.Seed = 0,
    export: Annotated[Path | None, Option(help="Only write the chosen inputs here, for another method.")] = None,
    results: Annotated[Path | None, Option(help="Judge this folder of CONTENT__STYLE results, not ours.")] = None,
    gallery: Annotated[Path | None, Option(help="Draw the most convincing deceptions in this file.")] = None,
    as_json: options.Json = False,
    classifier: options.ClassifierFile = None,
    backbone: options.Backbone = None,
    model: options.Model = None,
    scorer: options.ScorerFile = None,
    codebook: options.CodebookFile = None,
    device: options.Device = None,
) -> None:
    """Measure how often an artist classifier takes a result for the artist's own work."""
    from aesstyler_cli.io.files import check_outputs
    from aesstyler_cli.io.pictures import check_format, write_picture
    from aesstyler_cli.io.results import Inputs, results_in, some

    if export and (results or gallery):
        raise InputError("--export only writes the inputs; judge with --results or --gallery in a second command")
    inputs, terminal = Inputs(content_dir, style_dir), Terminal()
    check_format(gallery)
    check_outputs([gallery], [*inputs.contents, *inputs.styles, *(results_in(results).values() if results else ())])

    from aesstyler_cli.engine.stylizer import Stylizer
    from aesstyler_cli.evaluation import deception, galleries
    from aesstyler_cli.evaluation.judge import Judge, load_classifier
    from aesstyler_cli.evaluation.selection import select

    saved = load_classifier(classifier)
    selection = select(inputs, saved.architecture["artists"], styles, contents, size, seed, terminal)
    if export:
        selection.export(export, terminal)
        say(f"Wrote {styles} styles and {contents} contents to {export}")
        if as_json:
            print_json({"results_expected": list(selection.pairs().values())})
        return
    if results:
        pictures = deception.their_results(selection, results, terminal)
    else:
        pictures = deception.our_results(selection, Stylizer(model, scorer, codebook, device), terminal)
    report, best = deception.measure(selection, pictures, Judge(saved, backbone, device), terminal)
    if as_json:
        print_json(report)
    else:
        low, high = report["interval"]
        print_table(["artist", "rate"], [(artist, f"{rate:.3f}") for artist, rate in report["per_artist"].items()])
        print(
            f"\nDeception rate {report['deception_rate']:.3f} (95%: {low:.3f} to {high:.3f}), {report['pairs']} pairs"
        )
        print(
            "Controls: untouched contents {contents:.3f}, the styles themselves {styles:.3f}".format(
                **report["controls"]
            )
        )
    if gallery and best:
        write_picture(galleries.deceptions(best, selection.styles), gallery)
    elif gallery:
        say(f"No result deceived the classifier, so {gallery} is not drawn")
    if missing := report["missing"]:
        say(f"{len(missing)} pairs are missing, and do not count: {some(missing, 20)}")
        raise Exit(1)
