from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aesstyler_cli import InputError
from aesstyler_cli.io.artists import works_by_artist
from aesstyler_cli.io.names import unique_stems
from aesstyler_cli.io.ratings import read_ratings


@given(st.sets(st.tuples(*map(st.sampled_from, ("xy", ["a", "A", "a-jpg", "a-jpg-2"], ["jpg", "JPG", "png"])))))
def test_no_two_files_share_a_stem_even_where_case_is_ignored(names):
    stems = unique_stems([Path("{}/{}.{}".format(*name)) for name in sorted(names)])
    assert len({stem.casefold() for stem in stems.values()}) == len(names)


@pytest.mark.parametrize(
    "files",
    [
        ["claude-monet/lilies.jpg", "titian/venus_2.jpg"],
        ["Claude Monet/IMG_1.jpg", "Titian/IMG_2.jpg"],
        ["Claude_Monet/Claude_Monet_1.jpg", "Titian/Titian_1.jpg"],
        ["Impressionism/claude-monet_lilies_1.jpg", "High_Renaissance/titian_venus.jpg"],
        ["claude-monet_lilies.jpg", "titian_venus.jpg"],
    ],
)
def test_artists_are_found_in_every_layout(tmp_path, files):
    for file in files:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    assert list(works_by_artist(tmp_path)) == ["claude-monet", "titian"]


@pytest.mark.parametrize(
    "files",
    [
        ["Paul Cézanne/a.jpg", "Albrecht_Dürer/Albrecht_Dürer_1.jpg"],
        ["Paul_Cézanne_1.jpg", "Albrecht_Du\u0308rer_12.jpg"],
        ["Cubism/paul-cézanne_a.jpg", "Renaissance/albrecht-dürer_hare_2.jpg"],
    ],
)
def test_accents_do_not_hide_a_known_artist(tmp_path, files):
    for file in files:
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    for known in (["albrecht-durer", "paul-cezanne"], ["albrecht-dürer", "paul-cézanne"]):
        assert list(works_by_artist(tmp_path, known)) == known


@pytest.mark.parametrize("folder", [".", "merge", "labels/merge"])
def test_tad66k_ratings_are_out_of_ten(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / folder / "train.csv").write_text("image,score\na.jpg,4.5\n")
    (tmp_path / folder / "test.csv").write_text("image;score\nb.jpg;7,5\n")
    ratings = read_ratings(tmp_path, Path("pictures"))
    assert [(r.path, r.score, r.test) for r in ratings] == [
        (Path("pictures/a.jpg"), 0.45, False),
        (Path("pictures/b.jpg"), 0.75, True),
    ]


def test_groups_are_standardised_by_their_training_rows(tmp_path):
    (tmp_path / "r.csv").write_text("image,score,group,split\na,1,x,train\nb,3,x,train\nc,5,x,test\nd,70,y,train\n")
    assert [r.score for r in read_ratings(tmp_path / "r.csv")] == pytest.approx([0.4, 0.6, 0.8, 0.5])


@pytest.mark.parametrize("score", ["good", "55", "nan"])
def test_a_bad_rating_is_named_by_line(tmp_path, score):
    (tmp_path / "r.csv").write_text(f"image,score\na,1\nb,{score}\n")
    with pytest.raises(InputError, match=r"r\.csv, line 3"):
        read_ratings(tmp_path / "r.csv")
