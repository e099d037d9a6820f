import csv

import numpy as np
import pytest
from helpers import DATA, PHOTO, PHOTOS, STYLE, needs_data, pixels, small
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter

from aesstyler_cli.engine.faces import find_faces
from aesstyler_cli.io.checkpoints import load_checkpoint
from aesstyler_cli.models.mtcnn import MTCNN

FACE = 178, 70, 268, 180  # in the astronaut's 512 x 512
portrait = small(PHOTO, (512, 512))


@pytest.fixture(scope="module")
def detector():
    return load_checkpoint(None, "faces").build(MTCNN)


def likeness(result, photo, box):
    """How well a face's features survive: the correlation of their light and shade."""
    crops = (
        pixels(image.crop(box).convert("L").resize((48, 56), Image.Resampling.BICUBIC)) for image in (result, photo)
    )
    return np.corrcoef([(gaussian_filter(crop, 0.7) - gaussian_filter(crop, 3)).ravel() for crop in crops])[0, 1]


@pytest.mark.parametrize("side", [186, 512])  # the face is then 40 and 110 px high
@pytest.mark.parametrize("tone", [(1, 1, 1), (0.7, 0.58, 0.48), (0.36, 0.27, 0.22)])
@pytest.mark.parametrize("angle", [0, 20])
def test_a_face_is_found(detector, side, tone, angle):
    toned = Image.fromarray((pixels(portrait) * tone).astype(np.uint8)).rotate(angle, center=(223, 125))
    face = find_faces(detector, toned.resize((side, side)))[0].scaled(512 / side)
    assert (face.x, face.y, face.height) == pytest.approx((223, 125, 110), abs=18)


def test_things_are_not_faces(detector):
    assert not [
        face for name in ("coffee", "rocket") for face in find_faces(detector, Image.open(PHOTOS / f"{name}.jpg"))
    ]


@needs_data
def test_turned_faces_and_groups_are_found(detector):
    missed = []
    with (DATA / "media/faces.csv").open() as table:
        for name, *box in list(csv.reader(table))[1:]:
            photo = Image.open(DATA / "media/photos" / name)
            left, top, right, bottom = np.array(box, float) * (photo.size * 2)
            if not any(left < face.x < right and top < face.y < bottom for face in find_faces(detector, photo)):
                missed.append(name)
    assert not missed


@pytest.mark.parametrize("quality", ["fast", "fine"])
def test_a_face_keeps_its_features_and_is_painted(stylizer, quality):
    kept, lost = (stylizer.stylize(portrait, STYLE, quality=quality, faces=faces) for faces in (True, False))
    assert likeness(kept, portrait, FACE) > max(0.85, likeness(lost, portrait, FACE) + 0.05)
    assert np.abs(pixels(kept.crop(FACE)) - pixels(portrait.crop(FACE))).mean() > 15


@pytest.mark.parametrize("corner", [(1200, 700), (-60, -20)])
def test_a_small_face_in_a_large_photo_keeps_its_features(stylizer, corner):
    photo = ImageOps.fit(Image.open(PHOTOS / "rocket.jpg"), (2400, 1500))
    photo.paste(portrait.resize((205, 205)), corner)
    box = [round(0.4 * edge) + shift for edge, shift in zip(FACE, corner * 2, strict=True)]
    kept, lost = (stylizer.stylize(photo, STYLE, quality="fast", faces=faces) for faces in (True, False))
    assert likeness(kept, photo, box) > max(0.85, likeness(lost, photo, box) + 0.05)
