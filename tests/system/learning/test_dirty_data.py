"""One wild value or weight, or a new unit, does no lasting harm to the learners that claim any scale."""

import numpy as np
import pytest
from dirty_streams import (FIRST, LATE, SECOND, bursts, clean, days_and_nights, error_when_served, final_error,
                           new_unit, wild_value, wild_weight)


@pytest.fixture
def daemon(make_daemon):
    return make_daemon("--in-memory").start()


def assert_ends_as_clean(daemon, algorithm, seed, dirty):
    assert final_error(daemon, algorithm, *dirty) < final_error(daemon, algorithm, *clean(seed)) + 1 < 6


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", ["auto", "logistic"])
@pytest.mark.parametrize("row", [FIRST, SECOND, LATE])
def test_a_wild_value(daemon, algorithm, row):
    for seed, value in enumerate([9999, 999999, -1e30, 1e-30]):
        assert_ends_as_clean(daemon, algorithm, seed, wild_value(row, value, seed))


@pytest.mark.parametrize("algorithm", ["auto", "logistic", "arow", "ftrl"])
@pytest.mark.parametrize("row", [FIRST, SECOND, LATE])
def test_a_wild_weight(daemon, algorithm, row):
    for seed, weight in enumerate([1e6, 3e38, 1e-30]):
        assert_ends_as_clean(daemon, algorithm, seed, wild_weight(row, weight, seed))


@pytest.mark.parametrize("algorithm", ["auto", "logistic"])
def test_a_column_whose_unit_changes_for_good(daemon, algorithm):
    for seed, factor in enumerate([1e-6, 1e-3, 0.01, 100, 1e3, 1e6]):
        assert_ends_as_clean(daemon, algorithm, seed, new_unit(factor, seed=seed))


def test_auto_follows_a_column_from_celsius_to_kelvin(daemon):
    assert_ends_as_clean(daemon, "auto", 1, new_unit(1, 273))


@pytest.mark.accuracy
@pytest.mark.parametrize("factor, offset", [(1e3, 0), (1e-3, 0), (1, 273)])
def test_auto_follows_a_new_unit_while_the_rarer_label_comes_first(daemon, factor, offset):
    def error(x, y, _):
        rarer = np.where((y > 0) & (x[:, 0] > 0.5), 1, -1)
        return error_when_served(daemon, "auto", x, rarer, negatives_every=1000)

    assert error(*new_unit(factor, offset)) < error(*clean()) + 1


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", ["auto", "logistic"])
@pytest.mark.parametrize("length, every", [(60, 2000), (300, 3000)])
def test_bursts_of_large_values_that_are_the_signal_are_remembered(daemon, algorithm, length, every):
    assert error_when_served(daemon, algorithm, *bursts(length, every)) < 0.3


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", ["auto", "logistic"])
def test_quiet_nights_are_not_taken_for_a_new_unit(daemon, algorithm):
    x, y = days_and_nights(2000)
    order = np.arange(len(y))
    for part in np.split(order, 4):  # so that the last quarter has the same rows
        np.random.default_rng(1).shuffle(part)
    shuffled = error_when_served(daemon, algorithm, x[order], y[order])
    assert error_when_served(daemon, algorithm, x, y) < shuffled + 0.5
