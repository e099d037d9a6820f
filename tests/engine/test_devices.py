import pytest
import torch
import torch.nn.functional as F
from helpers import PHOTO

from aesstyler_cli.models.tanet import average_cells


@pytest.mark.parametrize("size", [(224, 224), (31, 50), (12, 24)])
def test_cells_are_those_of_adaptive_pooling(size):
    x = torch.rand(2, 3, *size, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(average_cells(x, 12), F.adaptive_avg_pool2d(x, 12))


@pytest.mark.parametrize("fault", ["CUDA error: no kernel image is available", "CUDA out of memory"])
def test_a_gpu_that_cannot_work_is_passed_over_unless_it_is_named(cli, monkeypatch, fault):
    def empty(*size, device=None, real=torch.empty, **options):
        if device == "cuda":
            raise RuntimeError(f"{fault}\nAdvice for programmers")
        return real(*size, device=device, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "empty", empty)
    assert cli("score", PHOTO).err == f"Warning: using the CPU, because cuda does not work here ({fault})\n"
    assert fault in cli.refuses("score", PHOTO, "--device", "cuda")
