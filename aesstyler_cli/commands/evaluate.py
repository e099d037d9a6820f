"""`aesstyler evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from aesstyler_cli.commands import options
from aesstyler_cli.commands.compare import FitOption
from aesstyler_cli.commands.terminal import Terminal, print_json, print_table, say

_METRICS = (
    "Names with commas between them. The default is classic, lower, upper, balanced, content_loss, ssim, structure, "
    "aesthetic, deception, gram, palette and histogram. The others are layers, lpips, lpips_vgg, cfsd, fid and artfid."
)
_CLASSIFIERS = "vgg16, dinov2, a file, a run's folder or a repository; repeatable (default: vgg16 and dinov2)."
_PLOTTED = ("classic", "lower", "upper", "balanced")
_THUMBNAIL = 256


def evaluate(
    methods: options.Methods,
    content_dir: options.ContentDir = Path("coco"),
    style_dir: options.StyleDir = Path("wikiart"),
    metrics: Annotated[list[str] | None, Option(metavar="NAMES", help=_METRICS)] = None,
    reference: Annotated[str | None, Option(help="Give differences from this method (default: the first).")] = None,
    table: Annotated[list[Path] | None, Option(help="Write the table to this .tex or .md file; repeatable.")] = None,
    csv: Annotated[Path | None, Option(help="Write a row for each pair and method to this file.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the style losses and their bounds in this PNG, PDF or SVG.")] = None,
    size: Annotated[int, Option(help="The short side at which pictures are measured.")] = 256,
    fit: FitOption = None,
    vgg_depth: Annotated[int, Option(help="16 or 19: the VGG behind the losses.")] = 16,
    bfloat16: Annotated[bool, Option("--bfloat16", help="Run VGG and DINOv2 in it, if the device can.")] = False,
    as_json: options.Json = False,
    force: options.Force = False,
    vgg: options.VGGFile = None,
    dinov2: options.DINOFile = None,
    classifier: Annotated[list[str] | None, options.weights(f"An artist classifier: {_CLASSIFIERS}")] = None,
    backbone: options.Backbone = None,
    scorer: options.ScorerFile = None,
    vgg19: Annotated[str | None, options.weights("CFSD's VGG-19 (default: downloaded once).")] = None,
    alexnet: Annotated[str | None, options.weights("LPIPS's AlexNet (default: downloaded once).")] = None,
    inception: Annotated[str | None, options.weights("FID's Inception-v3 (default: downloaded once).")] = None,
    device: options.Device = None,
) -> None:
    """Compare methods by the field's metrics, with intervals, paired differences and controls."""
    from aesstyler_cli.evaluation import figures, plots
    from aesstyler_cli.evaluation.pairs import Pair, pairs_in_folders
    from aesstyler_cli.io import kinds
    from aesstyler_cli.io.files import check_outputs, check_suffix, save_csv, save_text_table
    from aesstyler_cli.io.pictures import centre, read_opaque

    terminal = Terminal()
    pairs = pairs_in_folders(methods, content_dir, style_dir, terminal)
    for path in table or ():
        check_suffix(path, (".tex", ".md"))

    from aesstyler_cli.evaluation import api, tables
    from aesstyler_cli.evaluation.metrics import metric_names
    from aesstyler_cli.evaluation.networks import BOTH_CLASSIFIERS, Networks

    weights = {"vgg": vgg, "vgg19": vgg19, "dinov2": dinov2, "backbone": backbone, "scorer": scorer}
    weights |= {"alexnet": alexnet, "inception": inception}
    outputs = [(csv, tables.PAIR_TABLE), figures.plot_output(plot), *((path, kinds.TEXT_TABLE) for path in table or ())]
    check_outputs(outputs, [*pairs.files(), *weights.values(), *(classifier or ())], force)
    names = metric_names(metrics or None)
    if plot and not set(names) & {*_PLOTTED, "gram", "layers"}:
        names.append("balanced")
    networks = Networks(weights, device, bfloat16, vgg_depth, classifier or BOTH_CLASSIFIERS)
    report = api.evaluate_pairs(pairs, networks, names, reference, None, size, fit, terminal)

    def example(row: Any) -> list[Any]:
        sources = pairs.results[Pair(row["content"], row["style"])][row["method"]], pairs.styles[row["style"]]
        return [centre(read_opaque(source), _THUMBNAIL) for source in sources]

    if csv:
        save_csv(csv, [list(report.rows[0]), *(list(row.values()) for row in report.rows)])
    for path in table or ():
        save_text_table(path, tables.latex(report) if path.suffix.lower() == ".tex" else tables.markdown(report))
    if plot:
        plots.plot_losses(report.rows, example, f"VGG-{vgg_depth}", plot)
    print_json(report.as_json()) if as_json else print_table(*tables.terminal_table(report))
    say(report.protocol)
    terminal.finish()
