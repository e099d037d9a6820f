from pathlib import Path

import numpy as np
import pytest

from aesstyler_cli.studies.answers import Answer
from aesstyler_cli.studies.scoring import score_answers

CLEAN = """participant,question,first,second,third
José,1,Ours,Café,Plain B
José,2,Ours,Plain B,D
Ann,1,Café,Ours,D
Ann,2,Ours,Café,Plain B
"""
SCORES = {"Ours": 2.75, "Café": 1.75, "Plain B": 1.0, "D": 0.5}
LINES = CLEAN.splitlines()
FORMS = {
    "clean": CLEAN.encode(),
    "semicolons": CLEAN.replace(",", ";").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac lines": CLEAN.replace("\n", "\r").encode(),
    "windows": CLEAN.encode("cp1252"),
    "excel unicode": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": ("Study 2, spring; final\n\n" + CLEAN.replace(",", ";")).encode(),
    "sep line": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n").encode(),
    "extra columns": "\n".join(f'"a, note",{line},' for line in LINES).encode(),
    "reordered": "\n".join(",".join(line.split(",")[::-1]) for line in LINES).encode(),
    "case and spaces": CLEAN.replace("first", " First ")
    .replace("Ann,2,Ours,Café,Plain B", "ANN , 2, OURS ,café,plain  b")
    .encode(),
    "full stops": CLEAN.replace("Ann,2,Ours,Café", "Ann,2,Ours.,Café .").encode(),
    "joined files": "\n".join([*LINES[:3], "\ufeff" + LINES[0], *LINES[3:]]).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_scores(cli, form):
    Path("a.csv").write_bytes(FORMS[form])
    report = cli("study-score", "a.csv", "--json").json
    assert report["scores"] == SCORES
    assert report["participants"] == 2


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("Bo,1,Ours,ours,D", "twice"),
        ("Bo,1,Ours,Ours.,D", "twice"),
        ("Bo,1,Ours,D", "incomplete"),
        (",1,Ours,D,Café", "incomplete"),
        ("ann,2,Ours,D,Café", "repeats the answer of 'ann' in a.csv, line 5"),
        ("Bo,study-0123abcd-1,A,B,C", "--key"),
    ],
)
def test_a_bad_answer_is_refused_with_its_file_and_line(cli, row, said):
    Path("a.csv").write_text(CLEAN + row, "utf-8")
    line = cli.refuses("study-score", "a.csv")
    assert "a.csv, line 6" in line
    assert said in line


def test_signs_tell_methods_apart_and_a_name_keeps_its_full_stop(cli):
    Path("a.csv").write_text(f"{LINES[0]}\n1,1,Ours+,Ours,Li et al.\n")
    assert cli("study-score", "a.csv", "--json").json["scores"] == {"Ours+": 3, "Ours": 2, "Li et al.": 1}


def test_a_file_given_twice_is_a_repeat(cli):
    Path("a.csv").write_text(CLEAN, "utf-8")
    assert "repeats" in cli.refuses("study-score", "a.csv", "a.csv")


@pytest.mark.parametrize("data", [b"", b"a,b\n1,2\n", LINES[0].encode(), b"PK\x03\x04" + bytes(range(256))])
def test_a_file_without_answers_is_named(cli, data):
    Path("a.csv").write_bytes(data)
    assert "a.csv" in cli.refuses("study-score", "a.csv")


def test_names_stay_text_in_the_table_and_the_plot(cli):
    Path("a.csv").write_text(f"{LINES[0]}\n1,1,[/bold],$x^$,\x1b[2J\n")
    out = cli("study-score", "a.csv", "--plot", "a.svg").out
    assert "[/bold]" in out
    assert "\x1b" not in out
    assert "$x^$" in Path("a.svg").read_text()


RELEASED_KEY = """{"kind": "study key", "format_version": 1, "study": "style", "questions": {
"study-1a2b3c4d-1": {"pair": "cat__irises", "methods": {"A": "ours", "B": "theirs", "C": "others"}}}}"""


def test_released_files_score_and_a_corrected_name_is_one_person(cli):
    Path("key.json").write_text(RELEASED_KEY)
    saved = {"a": ("p-1x2y3z4 An", "A,B,C"), "b": ("p-1x2y3z4 Ann", "A,B,C"), "c": ("p-9k8j7h Ann", "B,A,C")}
    for name, (who, ranking) in (saved | {"d": ("p-9k8j7h Ann", "C,A,B")}).items():
        Path(name).write_text(f'\ufeff{LINES[0]}\n"{who}",study-1a2b3c4d-1,{ranking}\n', "utf-8")
    report = cli("study-score", *saved, "--key", "key.json", "--json").json
    assert (report["participants"], report["scores"]) == (2, {"ours": 2.5, "theirs": 2.5, "others": 1})
    assert "repeats" in cli.refuses("study-score", "c", "d", "--key", "key.json")  # nothing says which is later


def test_two_methods_get_a_preference_rate(cli):
    rows = [f"{who},{number},{'b,a' if who == number else 'a,b'}" for who in range(5) for number in range(5)]
    Path("a.csv").write_text("\n".join(["participant,question,first,second", *rows]))
    report = cli("study-score", "a.csv", "--json", "--plot", "a.svg").json
    assert (report["measure"], report["scores"]) == ("preference", {"a": 0.8, "b": 0.2})
    assert 0.5 < report["intervals"]["a"][0] < 0.8 < report["intervals"]["a"][1]
    assert "Preference rate" in Path("a.svg").read_text()

    Path("a.csv").write_text("participant,question,first,second,3rd\n1,1,a,b,c\n1,2,c,a,b\n")
    assert "'third' is empty" in cli.refuses("study-score", "a.csv")


@pytest.mark.parametrize(("methods", "people", "questions"), [(6, 30, 20), (3, 5, 8), (2, 30, 20), (2, 4, 40)])
def test_intervals_hold_the_truth_though_methods_suit_some_questions_and_people(methods, people, questions):
    random, truth, held = np.random.default_rng(0), (1 if methods == 2 else 6) / methods, []
    for _ in range(200):
        liking = 2 * random.normal(size=(questions, methods)) + random.normal(size=(people, 1, methods))
        ranks = np.argsort(liking + random.normal(size=liking.shape))[..., :3].astype(str).tolist()
        answers = [Answer(str(p), str(q), ranks[p][q], None) for p in range(people) for q in range(questions)]
        held += [low <= truth <= high for low, high in score_answers(answers)["intervals"].values()]
    assert np.mean(held) >= 0.9
