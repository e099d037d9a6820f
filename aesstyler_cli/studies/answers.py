"""Reading participants' answers, and refusing those that cannot be right."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from aesstyler_cli.errors import InputError
from aesstyler_cli.io.collections import folded
from aesstyler_cli.io.tables import read_table
from aesstyler_cli.studies.keys import QUESTION_PATTERN, Key

COLUMNS = ("participant", "question", "first", "second", "third")


class Answer(NamedTuple):
    participant: str
    ranking: Sequence[str]  # three methods, the best first
    shown: Sequence[str] | None  # None where no key says; every method then counts as shown


def read_answers(paths: Sequence[Path], key: Key | None = None) -> list[Answer]:
    tidy = cache(lambda text: folded(" ".join(text.split())))
    coded = cache(re.compile(QUESTION_PATTERN).fullmatch)
    shown = {question: list(codes.values()) for question, codes in (key or {}).items()}
    answers, spellings = [], Counter[str]()
    seen: dict[tuple[str, str], tuple[Path, int]] = {}

    def check(row: dict[str, str], place: tuple[Path, int]) -> Answer:
        participant, question, *ranking = cells = [tidy(row[column]) for column in COLUMNS]
        if not all(cells):
            raise ValueError(f"is incomplete: '{COLUMNS[cells.index('')]}' is empty")
        if len(set(ranking)) < 3:
            raise ValueError(f"ranks '{row[COLUMNS[2 + ranking.index(max(ranking, key=ranking.count))]]}' twice")
        if (earlier := seen.setdefault((participant, question), place)) is not place:
            raise ValueError(f"repeats the answer of '{row['participant']}' in {earlier[0]}, line {earlier[1]}")
        if key is None:
            if coded(question):
                raise ValueError("holds a questionnaire's codes, not methods; give its --key")
            spellings.update((row["first"], row["second"], row["third"]))
            return Answer(participant, ranking, None)
        if question not in key:
            raise ValueError(f"the key has no question '{row['question']}'; is it another study's?")
        if unknown := [code for code in ranking if code.upper() not in key[question]]:
            raise ValueError(f"the question has no result '{unknown[0].upper()}'")
        return Answer(participant, [key[question][code.upper()] for code in ranking], shown[question])

    for path in paths:
        for line, row in read_table(path, COLUMNS):
            try:
                answers.append(check(row, (path, line)))
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}") from error
    if not answers:
        raise InputError(f"{', '.join(map(str, paths))}: there are no answers below the header")
    if key is not None:
        return answers
    commonest = {tidy(name): " ".join(name.split()) for name, _ in reversed(spellings.most_common())}
    return [Answer(participant, [commonest[name] for name in ranking], None) for participant, ranking, _ in answers]
