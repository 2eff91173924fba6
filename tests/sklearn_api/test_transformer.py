import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

from sklearn_silbound import SilhouetteBound

FORMS = [SilhouetteBound(), SilhouetteBound(output="bounds"), SilhouetteBound(metric="precomputed")]


@checks.parametrize_with_checks(FORMS)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("estimator", FORMS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_set_output_transform_polars,
    ],
)
def test_feature_name_and_output_checks(estimator, check):
    check("SilhouetteBound", estimator)


@pytest.mark.parametrize(
    "wrap", [np.float32, sparse.coo_array, lambda X: pd.DataFrame(X, columns=list("abcd"))]
)
def test_passthrough_returns_the_same_object(iris, wrap):
    X, step = wrap(iris), SilhouetteBound()
    assert step.fit_transform(X) is X
    assert step.transform(X) is X


def test_set_output_leaves_the_callers_columns(iris):
    frame = pd.DataFrame(iris)
    result = SilhouetteBound().set_output(transform="pandas").fit_transform(frame)
    assert list(result.columns) == ["x0", "x1", "x2", "x3"]
    assert list(frame.columns) == [0, 1, 2, 3]


def test_recomputed_training_rows_are_recognised_despite_rounding():
    fitted = SilhouetteBound(metric="precomputed").fit(oracle.D)
    assert_allclose(fitted.score_samples(oracle.D + 1e-8 * np.eye(6)), fitted.sample_bounds_)


def test_a_pipeline_clusters_as_without_the_step(iris):
    pipe = make_pipeline(SilhouetteBound(), KMeans(3, random_state=0))
    assert_array_equal(pipe.fit_predict(iris), KMeans(3, random_state=0).fit_predict(iris))


@pytest.mark.parametrize("m", [1, 12])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "seuclidean", "precomputed"])
def test_new_rows_join_one_at_a_time(iris, metric, m):
    train, new = iris[::2], iris[1:40:2] + 0.01
    params = {"V": train.var(axis=0, ddof=1)} if metric == "seuclidean" else {}
    distances = cdist(new, train, metric.replace("precomputed", "euclidean"), **params)
    expected = [oracle.row_gains(row)[m - 1 : 76 - m].max() for row in distances]
    if metric == "precomputed":
        train, new = cdist(train, train), distances
    fitted = SilhouetteBound(metric=metric, min_cluster_size=m, output="bounds").fit(train)
    found = fitted.transform(np.vstack([new, train[::-1]]))
    assert_allclose(found[:, 0], [*expected, *fitted.sample_bounds_[::-1]], rtol=0, atol=1e-9)


@pytest.mark.parametrize("first", [np.array, sparse.csr_array])
@pytest.mark.parametrize("second", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["cosine", "russellrao"])
def test_training_rows_are_known_even_at_a_distance_from_themselves(rng, metric, first, second):
    X = rng.random((30, 6)) < 0.5
    X[4] = 0
    fitted = SilhouetteBound(metric=metric).fit(first(X))
    assert_array_equal(fitted.score_samples(second(X[3:9])), fitted.sample_bounds_[3:9])


def test_later_changes_do_not_reach_the_fit(blobs):
    X, y = blobs
    fitted = SilhouetteBound().fit(X)
    asw, bounds = fitted.evaluate(y).asw, fitted.sample_bounds_.copy()
    fitted.sample_bounds_[:] = 0
    assert_array_equal(SilhouetteBound().fit(X).sample_bounds_, bounds)
    X[:] = 0
    assert fitted.set_params(metric="cosine").evaluate(y).asw == asw


def test_an_overwritten_matrix_is_noticed():
    matrix = oracle.D.copy()
    fitted = SilhouetteBound(metric="precomputed").fit(matrix)
    matrix **= 2
    with pytest.raises(ValueError, match="changed in place"):
        fitted.evaluate(oracle.L)


def test_a_pickle_names_only_the_public_class(blobs):
    X, y = blobs
    fitted = SilhouetteBound(max_clusters=3).fit(X)
    stored = pickle.dumps(fitted)
    assert stored.count(b"sklearn_silbound") == 1
    assert pickle.loads(stored).evaluate(y).bound == pytest.approx(fitted.upper_bound_, abs=1e-12)


def test_unfitted():
    with pytest.raises(NotFittedError):
        SilhouetteBound().evaluate(oracle.L)
