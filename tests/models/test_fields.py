import pytest
import torch

from aesstyler_cli.models import fields
from aesstyler_cli.models.layers import luminance
from aesstyler_cli.models.painter.finishing import partly_undone


def random(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("count", [1, 700, 3000])  # the last takes several chunks
def test_the_nearest_key_is_found(count):
    queries, keys = random(count, 5), random(900, 5)
    distances = torch.cdist(queries.double(), keys.double())
    found = fields.nearest(queries, 2 * keys, -keys.square().sum(1))
    torch.testing.assert_close(distances[range(count), found], distances.amin(1), atol=1e-4, rtol=0)


def test_a_field_of_one_piece_is_an_exact_copy_whatever_the_trust():
    atlas, corner = random(1, 3, 40, 50), 7 * 50 + 11
    field = corner + fields.BLOCK * fields.grid_offsets((9, 13), 50, atlas.device)
    voted = fields.overlap_add(fields.pixel_table(atlas), field, 50, 0.1 + random(9, 13))
    torch.testing.assert_close(voted, atlas[..., 7:25, 11:37])


def test_projection_leaves_a_face_most_of_its_hue():
    skin, green = (
        torch.tensor(colour).view(1, 3, 1, 1).repeat(1, 1, 32, 32) for colour in ([0.8, 0.6, 0.5], [0.5, 0.7, 0.4])
    )
    result = partly_undone(green.clone(), skin, torch.ones(1, 1, 8, 8), torch.ones(1, 1, 32, 32), 1)
    ours, own, projected = (one - luminance(one) for one in (result, skin, green))
    assert (ours - own).norm() < 0.3 * (projected - own).norm()
