import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aesstyler_cli import InputError
from aesstyler_cli.io.ratings import read_ratings
from aesstyler_cli.io.tables import read_table

WORDS = st.sampled_from(["José", "Müller", "naïve", "Ørsted", "a", "7", "5 €", "it\u2019s", '"so"', ", ", "; ", "\n"])
CELLS = st.lists(WORDS, min_size=1, max_size=3).map(lambda words: f"x{''.join(words)}x")


@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
)
def test_whatever_a_spreadsheet_saves_is_read_back(tmp_path_factory, rows, delimiter, encoding):
    text, path = io.StringIO(), tmp_path_factory.getbasetemp() / "table.csv"
    csv.writer(text, delimiter=delimiter).writerows([("name", "comment"), *rows])
    path.write_bytes(text.getvalue().encode(encoding))
    assert [tuple(row.values()) for _, row in read_table(path, ["name", "comment"])] == rows


def ratings(tmp_path, text, **options):
    (tmp_path / "r.csv").write_text(text)
    return read_ratings(tmp_path / "r.csv", **options)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('image,score,note\na.jpg,1,"nice\nb.jpg,2,\nc.jpg,3,\n', "line 2: a quote"),
        ('image,score,note\na.jpg,1,"nice\nb.jpg,2,\nc.jpg,3,"so so\n', "line 2: a quote"),
        ('image,score,note\na.jpg,1,"nice\nb.jpg,2,4 by 6"\n', "line 2: a quote"),
        ('image,score,note,split\na.jpg,1,,train\nb.jpg,2,"odd,test', "line 3: a quote"),
        ('image,score,note\na.jpg,1,"nice\n' + "b.jpg,2,\n" * 20_000, "line 2: a quote"),
        ("image,score\na.jpg,7,5\n", "line 2: has more cells"),
        ("image,score,split\na.jpg,1,train\nb.jpg,2,holdout\n", "line 3: the split 'holdout'"),
        ("image,score,split\na.jpg,1,train\n./a.jpg,2,test\n", "line 3: ./a.jpg is also in another split"),
        ("image,score,group\na.jpg,1,x\nb.jpg,2,\n", "line 3: has no group"),
        ("image,score\na.jpg,1\nSumme,1\n", "line 3: 'Summe' names no picture"),
        ("image,score\na.jpg,1\n,1\n", "line 3: '' names no picture"),
    ],
    ids=range(11),
)
def test_a_doubtful_row_is_refused_with_its_cause(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        ratings(tmp_path, text)


def test_quotes_in_a_comment_a_groups_spelling_and_a_total_change_nothing(tmp_path):
    text = 'image,score,group,note\na.jpg,1,x,"nice" colours\nb.jpg,3,X.,4 by 6"\nTotal,4,x,\n'
    assert [rating.score for rating in ratings(tmp_path, text)] == pytest.approx([0.4, 0.6])
    assert len(ratings(tmp_path, text, checked=False)) == 3
