"""One wild value or weight, or a new unit, does no lasting harm to the learners that claim any scale."""

import pytest
from dirty_streams import FIRST, LATE, SECOND, clean, final_error, new_unit, wild_value, wild_weight


@pytest.fixture
def daemon(make_daemon):
    return make_daemon("--in-memory").start()


def assert_ends_as_clean(daemon, algorithm, seed, dirty):
    assert final_error(daemon, algorithm, *dirty) < final_error(daemon, algorithm, *clean(seed)) + 1 < 6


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
