"""`evaluate`: from results to means, intervals and paired differences."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from statistics import fmean

from aesstyler_cli.engine.hardware import Device
from aesstyler_cli.errors import InputError, check_range
from aesstyler_cli.evaluation.alignment import Fit
from aesstyler_cli.evaluation.evaluator import Evaluator, Measured
from aesstyler_cli.evaluation.intervals import mean_interval
from aesstyler_cli.evaluation.metrics import METRICS, metric_names
from aesstyler_cli.evaluation.metrics.base import Metric, Statistics
from aesstyler_cli.evaluation.networks import BOTH_CLASSIFIERS, Networks
from aesstyler_cli.evaluation.pairs import Pair, PairSet, pairs_in_folders, pairs_in_memory
from aesstyler_cli.evaluation.report import Column, Estimate, Estimates, Evaluation
from aesstyler_cli.io.checkpoints import Weights
from aesstyler_cli.io.pictures import Source
from aesstyler_cli.io.progress import SILENT, Reporter

Folder = str | PathLike[str]
_SIZES = (96, 2048)  # Inception-v3 needs 75 px


def evaluate(
    results: Folder | Sequence[Folder] | Mapping[str, Mapping[tuple[str, str], Source]],
    contents: Folder | Mapping[str, Source],
    styles: Folder | Mapping[str, Source],
    *,
    metrics: str | Sequence[str] | None = None,
    reference: str | None = None,
    artists: Mapping[str, str] | None = None,
    size: int = 256,
    fit: Fit = None,
    vgg_depth: int = 16,
    classifiers: Sequence[Weights] = BOTH_CLASSIFIERS,
    weights: Mapping[str, Weights] | None = None,
    device: Device = None,
    bfloat16: bool = False,
    reporter: Reporter = SILENT,
) -> Evaluation:
    """Compare methods on the pairs that all of them have. The keywords are the options of `aesstyler evaluate`.

    Give folders: one of `<content>__<style>` results for each method, one of contents and one of styles. Or give
    pictures: `{method: {(content, style): picture}}`, `{content: picture}` and `{style: picture}`.

    artists: each style's artist, where its name or its folder does not say.
    weights: a file or repository for any of vgg, vgg19, dinov2, backbone, alexnet, inception and scorer.
    """
    if isinstance(results, Mapping) and isinstance(contents, Mapping) and isinstance(styles, Mapping):
        pairs = pairs_in_memory(results, contents, styles, reporter)
    elif isinstance(results, Mapping) or isinstance(contents, Mapping) or isinstance(styles, Mapping) or not results:
        raise InputError("give results, contents and styles all as folders, or all as mappings to pictures")
    else:
        folders = [results] if isinstance(results, str | PathLike) else results
        pairs = pairs_in_folders([Path(folder) for folder in folders], Path(contents), Path(styles), reporter)
    networks = Networks(weights, device, bfloat16, vgg_depth, classifiers)
    return evaluate_pairs(pairs, networks, metrics, reference, artists, size, fit, reporter)


def evaluate_pairs(
    pairs: PairSet,
    networks: Networks,
    names: str | Sequence[str] | None,
    reference: str | None,
    artists: Mapping[str, str] | None,
    size: int,
    fit: Fit,
    reporter: Reporter,
) -> Evaluation:
    names, reference = metric_names(names), reference or pairs.methods[0]
    check_range("the size", size, *_SIZES)
    if reference not in pairs.methods:
        raise InputError(f"the reference '{reference}' is none of the methods: {', '.join(pairs.methods)}")
    metrics = [make(networks) for make in dict.fromkeys(make for name in names for make in METRICS[name])]
    artists = pairs.artists({artist for metric in metrics for artist in metric.artists}) | dict(artists or {})
    measured = list(Evaluator(metrics, pairs, size, fit).measure_all(artists, reporter))
    if not measured:
        raise InputError("none of the pairs can be read")

    every = [column for metric in metrics for column in metric.columns]
    asked = [column for name in names for column in every if column.metric == name]
    columns = list(dict.fromkeys(asked + every))
    by_method = {method: {own.pair: own.methods[method] for own in measured} for method in pairs.methods}
    controls = {name: {own.pair: own.controls[name] for own in measured} for name in measured[0].controls}
    methods = {method: _estimates(metrics, columns, found) for method, found in by_method.items()}
    styles = {own.pair.style: (pairs.styles[own.pair.style], artists[own.pair.style]) for own in measured}
    remarks = [remark for metric in metrics for remark in metric.remarks(list(styles.values()))]
    return Evaluation(
        methods=methods,
        controls={name: _estimates(metrics, columns, found) for name, found in controls.items()},
        reference=reference,
        differences={
            method: {column.key: _difference(column, found, by_method[reference]) for column in columns}
            for method, found in by_method.items()
            if method != reference
        },
        rows=[
            {"method": method, **own.pair._asdict()} | {c.key: found[c.key] for c in columns if c.key in found}
            for own in measured
            for method, found in own.methods.items()
        ],
        columns=[column for column in asked if not column.optional or methods[reference][column.key]],
        protocol=" ".join([_protocol(measured, size, fit, networks.bfloat16), *remarks]),
    )


def _mean(column: Column, values: Mapping[Pair, float]) -> Estimate | None:
    if not values:
        return None
    interval = mean_interval(list(values.values()), list(zip(*values, strict=True)), column.limits, column.is_rate)
    return Estimate(fmean(values.values()), interval)


def _known(column: Column, found: Mapping[Pair, Statistics]) -> dict[Pair, float]:
    return {pair: own[column.key] for pair, own in found.items() if own.get(column.key) is not None}


def _estimates(metrics: Sequence[Metric], columns: Sequence[Column], found: Mapping[Pair, Statistics]) -> Estimates:
    estimates = {column.key: _mean(column, _known(column, found)) for column in columns}
    for metric in metrics:
        values = metric.values(list(found.values()), {key: own.value for key, own in estimates.items() if own})
        estimates |= {key: Estimate(value, None) for key, value in values.items() if value is not None}
    return estimates


def _difference(column: Column, found: Mapping[Pair, Statistics], base: Mapping[Pair, Statistics]) -> Estimate | None:
    span = column.limits[1] - column.limits[0]
    gaps = {pair: value - base[pair][column.key] for pair, value in _known(column, found).items()}
    return _mean(column._replace(limits=(-span, span)), gaps)


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _protocol(measured: Sequence[Measured], size: int, fit: Fit, bfloat16: bool) -> str:
    contents, styles = (len(set(side)) for side in zip(*(own.pair for own in measured), strict=True))
    least, most = min(own.side for own in measured), max(own.side for own in measured)
    sides = str(least) if least == most else f"{least} to {most}"
    shapes = {"crop": " Other shapes were compared on the centre crop.", "stretch": " Other shapes were stretched."}
    return (
        f"{_some(len(measured), 'pair')} of {_some(styles, 'style')} and {_some(contents, 'content')}, "
        "with 95% intervals over both. "
        f"Each pair's results were brought to the short side of the smallest ({sides} px), "
        f"and then to {size} px, with Lanczos."
        f"{shapes[fit] if fit else ''}{' VGG and DINOv2 computed in bfloat16.' if bfloat16 else ''}"
    )
