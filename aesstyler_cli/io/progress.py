"""How long jobs tell their caller what is happening, without printing."""

from collections.abc import Iterable

from aesstyler_cli.errors import InputError


class Reporter:
    """Silent, and strict about unreadable files. The command line has a subclass that draws and skips."""

    def track[T](self, items: Iterable[T], total: int, label: str) -> Iterable[T]:
        return items

    def skip(self, error: InputError) -> None:
        raise error

    def say(self, message: str) -> None:
        pass


SILENT = Reporter()
