from pathlib import Path

import pytest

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
    "joined files": "\n".join([*LINES[:3], "\ufeff" + LINES[0], *LINES[3:]]).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_scores(cli, form):
    Path("a.csv").write_bytes(FORMS[form])
    report = cli("study-score", "a.csv", "--json").json
    assert report["scores"] == SCORES
    assert report["participants"] == 2
    assert report["intervals"]["Ours"] == [2.5, 3]  # Ann's mean and José's


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("Bo,1,Ours,ours,D", "twice"),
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
