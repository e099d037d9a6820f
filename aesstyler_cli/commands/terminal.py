"""Everything that reaches the terminal. Results go to standard output, and the rest to standard error."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import typer
from rich.console import Console
from rich.text import Text

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.progress import Reporter

_messages = Console(stderr=True, soft_wrap=True)


def plain(value: object) -> Text:
    """Users' text stays text: no markup, and no control characters."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value)))


def say(message: object) -> None:
    _messages.print(plain(message))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], justify: Literal["left", "right"] = "right"
) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = [Column(plain(name), justify=justify if i else "left", overflow="fold") for i, name in enumerate(header)]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(plain(f"{cell:.4g}" if isinstance(cell, float) else cell) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=1000)).print(table)


class Terminal(Reporter):
    """Draws progress, and names unreadable files as they are passed over."""

    def __init__(self) -> None:
        self.skipped = 0
        self.strict = False  # with a single picture there is nothing to go on to
        self._progress: Any = None

    def track[T](self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        if total < 2 or not _messages.is_terminal:
            yield from _logged(items, total, label)
            return
        from rich.progress import MofNCompleteColumn, Progress

        outermost = self._progress is None
        if outermost:
            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._progress = Progress(*columns, console=_messages, transient=True, redirect_stdout=False)
            self._progress.start()
        progress = self._progress
        task = progress.add_task(label, total=total)
        try:
            for item in items:
                yield item
                progress.advance(task)
        finally:
            progress.remove_task(task)
            if outermost:
                progress.stop()
                self._progress = None

    def skip(self, error: InputError) -> None:
        if self.strict:
            raise error
        self.skipped += 1
        say(f"Skipped {error}")

    def say(self, message: str) -> None:
        say(message)

    def finish(self) -> None:
        """Exit with status 1 if anything was passed over."""
        if self.skipped:
            raise typer.Exit(1)


def _logged[T](items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Progress for a log file: a line every half minute."""
    from time import monotonic

    start = last = monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := monotonic()) - last > 30:
            say(f"{label}: {done} of {total}, {(now - start) * (total - done) / done / 60:.1f} min left")
            last = now
