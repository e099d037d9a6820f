"""Reading participants' answers, and refusing those that cannot be right."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.names import folded
from aesstyler_cli.io.progress import SILENT, Reporter
from aesstyler_cli.io.tables import read_table
from aesstyler_cli.studies.keys import QUESTION_PATTERN, Key

COLUMNS = ("participant", "question", "first", "second", "third")
_VISITOR = re.compile(r"(p-[0-9a-z]{4,7})(?: .*)?")  # the page's own random name, and whatever was typed after it


class Answer(NamedTuple):
    participant: str
    question: str
    ranking: Sequence[str]  # the best first: three methods, or both of a forced choice
    shown: Sequence[str] | None  # None where no key says; every method then counts as shown


class _Row(NamedTuple):
    path: Path
    line: int
    cells: dict[str, str]

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"


class _Reader:
    """Turns rows into answers. Its methods raise ValueError with the cause, for the caller to say where."""

    def __init__(self, rows: Sequence[_Row], key: Key | None) -> None:
        self.key = key
        self.tidy = cache(lambda text: folded(" ".join(text.split())))
        self.coded = cache(re.compile(QUESTION_PATTERN).fullmatch)
        self.shown = {question: list(codes.values()) for question, codes in (key or {}).items()}
        self.kept: dict[tuple[str, str], tuple[Answer, _Row]] = {}
        self.saved_again: set[str] = set()
        spellings = Counter(row.cells.get(column, "") for row in rows for column in COLUMNS[2:])
        self.commonest = {self.method(name): " ".join(name.split()) for name, _ in reversed(spellings.most_common())}
        methods = {name for names in self.shown.values() for name in names} if key else self.commonest.keys() - {""}
        self.places = 2 if len(methods) <= 2 else 3

    def method(self, text: str) -> str:
        """Equal for all spellings of one method. Signs such as those of `Ours+` and `Ours*` do tell methods apart."""
        return self.tidy(text).rstrip(".,;: ")

    def answer(self, row: _Row) -> Answer:
        participant, question = (self.tidy(row.cells.get(column, "")) for column in COLUMNS[:2])
        ranking = [self.method(row.cells.get(column, "")) for column in COLUMNS[2:]]
        cells = [participant, question, *ranking]
        if not all(cells[: 2 + self.places]):
            raise ValueError(f"is incomplete: '{COLUMNS[cells.index('')]}' is empty")
        ranking = [name for name in ranking if name]
        if len(set(ranking)) < len(ranking):
            raise ValueError(f"ranks '{row.cells[COLUMNS[2 + ranking.index(max(ranking, key=ranking.count))]]}' twice")
        if self.key is None:
            if self.coded(question):
                raise ValueError("holds a questionnaire's codes, not methods; give its --key")
            return Answer(participant, question, [self.commonest[name] for name in ranking], None)
        if question not in self.key:
            raise ValueError(f"the key has no question '{row.cells['question']}'; is it another study's?")
        codes = self.key[question]
        if unknown := [code for code in ranking if code.upper() not in codes]:
            raise ValueError(f"the question has no result '{unknown[0].upper()}'")
        if visitor := _VISITOR.fullmatch(participant):  # so that a corrected name is still the same person
            participant = visitor[1]
        return Answer(participant, question, [codes[code.upper()] for code in ranking], self.shown[question])

    def keep(self, row: _Row) -> None:
        """Where the page saved one person's answers more than once, the latest count."""
        answer = self.answer(row)
        earlier, its_row = self.kept.setdefault(answer[:2], (answer, row))
        if its_row is row:
            return
        revision, its_revision = (_revision(own) for own in (row, its_row))
        if not (self.key and _VISITOR.fullmatch(answer.participant)) or (
            revision == its_revision and answer != earlier
        ):
            raise ValueError(f"repeats the answer of '{row.cells['participant']}' in {its_row.place}")
        self.saved_again.add(answer.participant)
        if revision > its_revision:
            self.kept[answer[:2]] = answer, row


def _revision(row: _Row) -> float:
    text = row.cells.get("revision") or "0"
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"the revision '{text}' in {row.place} is not a number") from None


def read_answers(paths: Sequence[Path], key: Key | None = None, reporter: Reporter = SILENT) -> list[Answer]:
    """A study of two methods is a forced choice, and needs no `third`."""
    rows = [_Row(path, line, cells) for path in paths for line, cells in read_table(path, COLUMNS[:4])]
    if not rows:
        raise InputError(f"{', '.join(map(str, paths))}: there are no answers below the header")
    reader = _Reader(rows, key)
    for row in rows:
        try:
            reader.keep(row)
        except ValueError as error:
            raise InputError(f"{row.place}: {error}") from error
    if reader.saved_again:
        reporter.say(f"{len(reader.saved_again)} participant(s) saved more than once; their latest answers count")
    return [answer for answer, _ in reader.kept.values()]
