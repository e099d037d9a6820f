"""An evaluation as a table: for the terminal, Markdown, LaTeX and CSV."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aesstyler_cli.evaluation.metrics import METRICS
from aesstyler_cli.evaluation.report import Column, Estimates, Evaluation
from aesstyler_cli.io.kinds import Kind

CONTROLS = {"contents": "Untouched photos", "styles": "Artworks"}
_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
_MOST_COLUMNS = 5  # so many intervals fit across a page
_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*"},  # after a line break, these would be its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "∞": r"$_\infty$",
        "\N{MINUS SIGN}": "$-$",
    }
)


class _Cell(NamedTuple):
    value: str = "-"
    interval: str = ""
    best: bool = False


_Rows = list[tuple[str, list[_Cell]]]


def _cells(report: Evaluation, column: Column, rows: Sequence[Estimates], sign: str = "") -> list[_Cell]:
    """All figures of a column have as many decimals as give its methods three significant digits."""
    values = [own.value for method in report.methods.values() if (own := method[column.key])]
    largest = max(map(abs, values), default=0)
    decimals = 3 if column.limits[1] <= 1 or largest < 1e-9 else max(0, 2 - math.floor(math.log10(largest)))
    best = (max if column.better == "higher" else min)(values) if column.better and len(values) > 1 else None

    def text(value: float) -> str:
        return f"{value:{sign}z.{decimals}f}"

    return [
        _Cell(
            text(own.value),
            "[{}, {}]".format(*map(text, own.interval)) if own.interval else "",
            best is not None and text(own.value) == text(best) and any(row is m for m in report.methods.values()),
        )
        if (own := row[column.key])
        else _Cell()
        for row in rows
    ]


def _sections(report: Evaluation, columns: Sequence[Column]) -> Iterator[_Rows]:
    """The methods, the controls and the differences."""
    controls = {CONTROLS[name]: own for name, own in report.controls.items()}
    differences = {f"{name} \N{MINUS SIGN} {report.reference}": own for name, own in report.differences.items()}
    for rows, sign in ((report.methods, ""), (controls, ""), (differences, "+")):
        cells = [_cells(report, column, list(rows.values()), sign) for column in columns]
        if rows:
            yield [(name, [own[index] for own in cells]) for index, name in enumerate(rows)]


def terminal_table(report: Evaluation) -> tuple[list[str], list[list[str]]]:
    """A header and rows. A line for each metric and method fits a terminal, however many there are."""
    names = [*report.methods, *(f"({CONTROLS[name].lower()})" for name in report.controls)]
    header, rows = ["metric", "method", "value", "95% interval"], []
    for column in report.columns:
        cells = _cells(report, column, [*report.methods.values(), *report.controls.values()])
        gaps = _cells(report, column, list(report.differences.values()), "+")
        by_name = {name: f"{gap.value} {gap.interval}" for name, gap in zip(report.differences, gaps, strict=True)}
        for index, (name, cell) in enumerate(zip(names, cells, strict=True)):
            gap = [by_name.get(name, "")] if by_name else []
            rows.append(["" if index else column.key, name, cell.value, cell.interval, *gap])
    return header + [f"less {report.reference}"] * bool(report.differences), rows


def _one_line(text: str) -> str:
    return "".join(sign if sign.isprintable() else " " for sign in text)


def markdown(report: Evaluation) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", _one_line(text))

    lines = [["Method", *(escaped(column.title) + _ARROWS[column.better] for column in report.columns)]]
    lines.append(["---", *["---:"] * len(report.columns)])
    lines += [
        [escaped(name), *(f"{f'**{c.value}**' if c.best else c.value} {c.interval}".strip() for c in cells)]
        for section in _sections(report, report.columns)
        for name, cells in section
    ]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{escaped(report.protocol)}\n"


def latex(report: Evaluation) -> str:
    """A float for `\\input`, with each interval below its value. Many columns become several blocks."""

    def escaped(text: str) -> str:
        return _one_line(text).translate(_LATEX)

    def line(*cells: str) -> str:
        return " & ".join(cells) + r" \\"

    lines = [r"% Needs \usepackage{booktabs}.", r"\begin{table*}", r"\centering\small"]
    lines.append(rf"\caption{{{escaped(report.protocol)}}}\medskip")
    width = math.ceil(len(report.columns) / math.ceil(len(report.columns) / _MOST_COLUMNS))
    for start in range(0, len(report.columns), width):
        columns = report.columns[start : start + width]
        titles = (escaped(column.title + _ARROWS[column.better]).replace(", ", r"\\") for column in columns)
        lines += [rf"\begin{{tabular}}{{l{'c' * len(columns)}}}", r"\toprule"]
        lines.append(line("Method", *(rf"\shortstack{{{title}}}" for title in titles)))
        for section in _sections(report, columns):
            lines.append(r"\midrule")
            for name, cells in section:
                values = (rf"$\mathbf{{{cell.value}}}$" if cell.best else f"${cell.value}$" for cell in cells)
                lines.append(line(escaped(name), *values))
                if any(cell.interval for cell in cells):
                    lines[-1] += "[-3pt]"
                    lines.append(line("", *(cell.interval and rf"{{\scriptsize ${cell.interval}$}}" for cell in cells)))
        lines += [r"\bottomrule", r"\end{tabular}\par\medskip"]
    return "\n".join([*lines, r"\end{table*}", ""])


def _is_pair_table(path: Path) -> bool:
    """Its columns depend on the metrics. One to which somebody has added a column is theirs."""
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        header = next(csv.reader([stream.readline(4096)]), [])
    ours = re.compile(rf"({'|'.join(METRICS)})(_custom|_relu\d_\d)?|deception_.+").fullmatch
    return header[:3] == ["method", "content", "style"] and all(map(ours, header[3:]))


PAIR_TABLE = Kind("table of pairs", _is_pair_table)
