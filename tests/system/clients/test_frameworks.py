"""The estimators under scikit-learn's own checks, and in River. ./dev frameworks runs these on current releases."""

import inspect

import numpy as np
import percept
import pytest
from harness import ROOT
from percept._estimator import FAILING_CHECKS
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator


@pytest.mark.tools
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [percept.Classifier, percept.Regressor])
def test_scikit_learns_checks_pass_but_for_the_listed_ones(make_daemon, estimator):
    daemon = make_daemon("--in-memory").start()
    takes_list = "expected_failed_checks" in inspect.signature(check_estimator).parameters  # earlier, a tag has it
    listed = {"expected_failed_checks": FAILING_CHECKS} if takes_list else {}
    check_estimator(estimator(daemon.address), **listed)
    assert all(name.split("_on_")[-1] in (ROOT / "docs/python.md").read_text() for name in FAILING_CHECKS)


def test_fit_shuffles_sorted_rows_in_the_order_of_its_seed(daemon):
    x, y = load_iris(return_X_y=True)
    assert cross_val_score(percept.Classifier(daemon.address), x, y).mean() >= 0.85
    first, again, other, in_order = (percept.Classifier(daemon.address, **given).fit(x, y).coef_.tolist() for given in (
        {}, {"random_state": 0}, {"random_state": 1}, {"shuffle": False}))
    assert first == again != other
    assert in_order == percept.Classifier(daemon.address).partial_fit(x, y, [0, 1, 2]).coef_.tolist()


def test_a_column_of_labels_is_a_vector_and_only_some_learners_have_probabilities(daemon):
    x, y = load_iris(return_X_y=True)
    model = percept.Classifier(daemon.address).fit(x, y)
    with pytest.warns(UserWarning, match="column-vector"):
        assert model.score(x, y[:, None]) == model.score(x, y) > 0.85
    with pytest.warns(UserWarning, match="amounts or ids"):
        model.fit(x, np.arange(150))
    assert hasattr(model, "predict_proba") and not hasattr(model.set_params(algorithm="pa"), "predict_proba")


@pytest.mark.task("frameworks")
def test_rivers_pipelines_and_evaluator_take_it(daemon):
    from river import datasets, evaluate, metrics, preprocessing

    pipeline = preprocessing.StandardScaler() | percept.Classifier(daemon.address, "live")
    assert evaluate.progressive_val_score(datasets.Phishing(), pipeline, metrics.Accuracy(), delay=10).get() > 0.85
    assert evaluate.progressive_val_score(datasets.Phishing(), pipeline.clone(), metrics.LogLoss()).get() < 0.35
    assert daemon.examples("live") == 1250


def test_a_regressor_fits_as_well_as_least_squares_and_gives_intervals(daemon):
    x, y = load_diabetes(return_X_y=True)
    model = percept.Regressor(daemon.address)
    assert cross_val_score(model, x, y).mean() > 0.45  # least squares gets 0.48
    lower, upper = model.fit(x, y).predict_interval(x).T
    assert 0.8 < np.mean((lower <= y) & (y <= upper)) < 0.97
    np.testing.assert_allclose(x @ model.coef_ + model.intercept_, model.predict(x), rtol=1e-5)
    with pytest.raises(percept.BadRequest, match="forest"):
        model.set_params(algorithm="forest").fit(x, y).coef_
    assert not hasattr(model, "coef_")
    with pytest.raises(ValueError, match="example 9.*not nan"):
        model.fit(x, np.where(y > 300, np.nan, y))


@pytest.mark.task("frameworks")
def test_rivers_evaluator_takes_a_regressor(daemon):
    from river import datasets, evaluate, metrics

    model = percept.Regressor(daemon.address, "live")
    assert evaluate.progressive_val_score(datasets.TrumpApproval(), model, metrics.MAE()).get() < 0.7
    assert daemon.examples("live") == 1001
