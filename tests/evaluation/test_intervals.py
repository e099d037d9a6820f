"""Coverage, by simulation. Every interval that a command prints comes from `mean_interval`."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aesstyler_cli.evaluation.intervals import mean_interval

RATE = {"limits": (0, 1), "counted": True}


def hits(a, b):
    return lambda random, shape: random.random(shape) < random.beta(a, b, (shape[0], 1))


def crossed(random, shape, by_style=1.0, rest=1.0):
    noise = random.normal(size=shape[1]) + random.normal(size=shape)
    return by_style * random.normal(size=(shape[0], 1)) + rest * noise


def gap_in_hits(random, shape):
    rates = random.beta(0.3, 2, (shape[0], 1))
    return 1.0 * (random.random(shape) < rates) - (random.random(shape) < rates / 2)


POPULATIONS = {
    "a usual rate": (hits(0.6, 2), 0.6 / 2.6, RATE),
    "a few styles deceive": (hits(0.1, 2), 0.1 / 2.1, RATE),
    "hardly any hit": (hits(0.05, 20), 0.05 / 20.05, RATE),
    "a difference of rates": (gap_in_hits, 0.15 / 2.3, {"limits": (-1, 1), "counted": True}),
    "a score": (crossed, 0, {}),
    "contents decide": (lambda random, shape: crossed(random, shape, by_style=0), 0, {}),
    "a skewed loss": (lambda r, shape: np.exp(crossed(r, shape, 1, 0.3)), math.exp(0.59), {"limits": (0, math.inf)}),
}


def grid_interval(values, **options):
    return mean_interval(values.ravel(), [side.ravel() for side in np.indices(values.shape)], **options)


@pytest.mark.parametrize("shape", [(3, 5), (18, 30), (40, 20)])
@pytest.mark.parametrize("population", POPULATIONS)
def test_at_least_nine_intervals_in_ten_hold_the_truth(population, shape):
    (draw, truth, options), random = POPULATIONS[population], np.random.default_rng(0)
    low, high = np.array([grid_interval(draw(random, shape), **options) for _ in range(400)]).T
    assert ((low <= truth) & (truth <= high)).mean() >= 0.9


def test_results_that_share_a_style_widen_the_interval():
    by_style = np.repeat([[0.0], [1.0]], 9, 0) * np.ones(300)
    scattered = np.random.default_rng(0).permutation(by_style.ravel()).reshape(18, 300)
    assert grid_interval(by_style, **RATE) == pytest.approx((0.244, 0.756), abs=0.001)  # Student's, for 18 values
    assert grid_interval(scattered, **RATE) == pytest.approx((0.5, 0.5), abs=0.02)


def test_no_hit_gives_the_rule_of_three_over_styles():
    assert grid_interval(np.zeros((18, 300)), **RATE) == pytest.approx((0, 0.153), abs=0.001)


def test_pairs_that_share_nothing_get_students_interval():
    assert mean_interval([1, 2, 3, 4, 5], [range(5), range(5)]) == pytest.approx((1.037, 4.963), abs=0.001)
    assert mean_interval([1], [["a"], ["b"]]) is None


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 4), st.integers(0, 4)), min_size=1), st.randoms())
def test_a_rates_interval_holds_its_mean_in_any_order(rows, random):
    values, *sides = zip(*rows, strict=True)
    low, high = mean_interval(values, sides, **RATE)
    assert 0 <= low <= np.mean(values) <= high <= 1
    assert low < high
    values, *sides = zip(*random.sample(rows, len(rows)), strict=True)
    assert mean_interval(values, sides[::-1], **RATE) == pytest.approx((low, high))
