"""`aesstyler evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table
from aesstyler_cli.errors import InputError


def evaluate(
    methods: options.Methods,
    content_dir: options.ContentDir = Path("coco"),
    style_dir: options.StyleDir = Path("wikiart"),
    csv: Annotated[Path | None, Option(help="Write a row for each pair and method to this file.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the style losses' distributions in this PNG, PDF or SVG.")] = None,
    vgg_depth: Annotated[int, Option(help="16 or 19: the VGG behind the losses.")] = 16,
    as_json: options.Json = False,
    vgg: options.VGGFile = None,
    dinov2: options.DINOFile = None,
    classifier: options.ClassifierFile = None,
    backbone: options.Backbone = None,
    scorer: options.ScorerFile = None,
    device: options.Device = None,
) -> None:
    """Compare methods by style and content losses, SSIM, structure, beauty and deception."""
    from aesstyler_cli.evaluation import figures
    from aesstyler_cli.io.files import check_outputs, save_csv
    from aesstyler_cli.io.results import Inputs, common_results

    if vgg_depth not in (16, 19):
        raise InputError(f"--vgg-depth must be 16 or 19, not {vgg_depth}")
    terminal = Terminal()
    results, inputs = common_results(methods, terminal), Inputs(content_dir, style_dir)
    figures.check_format(plot)
    files = [path for paths in results.values() for path in paths.values()]
    check_outputs([csv, plot], [*inputs.contents, *inputs.styles, *files])

    from aesstyler_cli.engine.backbones import load_dinov2, load_vgg
    from aesstyler_cli.engine.scorer import Scorer
    from aesstyler_cli.evaluation import metrics
    from aesstyler_cli.evaluation.judge import Judge, load_classifier

    saved = load_classifier(classifier)
    named = {f"vgg{vgg_depth}": vgg, "dinov2": dinov2}  # a file named once serves the classifier too
    judge = Judge(saved, backbone or named.get(saved.architecture["backbone"]), device)
    meter = metrics.Meter(load_vgg(vgg_depth, vgg), load_dinov2(dinov2), Scorer(scorer, device), judge)
    rows = list(metrics.measure_all(meter, results, inputs, terminal))
    if not rows:
        raise InputError("none of the results can be read")
    summary = metrics.summarise(rows)
    if as_json:
        print_json(summary)
    else:
        print_table(
            ["metric", *summary],
            [(n, *(own[n] for own in summary.values())) for n in ("pairs", *metrics.METRICS)],
        )
    if csv:
        save_csv(csv, [list(rows[0]), *(list(row.values()) for row in rows)])
    if plot:
        figures.plot_losses(rows, f"VGG-{vgg_depth}", plot)
    terminal.finish()
