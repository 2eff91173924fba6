import io
import pickle

import gower
import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import sklearn_silbound as sb

SIZES = ["S", "M", "L", "XL"]
LABELS = np.arange(40) % 3


@pytest.fixture
def frame(rng):
    table = pd.DataFrame(
        {
            "age": rng.normal(40, 9, 40),
            "children": pd.array(rng.integers(4, size=40), "Int64"),
            "town": rng.choice(["Lund", "Hue", "Graz"], 40),
            "colour": pd.Categorical(rng.choice([7, 1, 3], 40)),
            "size": pd.Categorical(rng.choice(["S", "M", "XL"], 40), SIZES, ordered=True),
            "member": pd.array(rng.random(40) < 0.5, "boolean"),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(999, size=40), "D"),
            "constant": 5.0,
        },
        index=np.arange(40)[::-1] * 2,
    )
    return table.mask(rng.random(table.shape) < 0.1)


def slow_gower(frame, weights=None, categorical=(), asymmetric=(), n_ranged=None):
    """The definition, pair by pair. Ranges come from the first `n_ranged` rows."""
    totals, counts = np.zeros((2, len(frame), len(frame)))
    for name, column in frame.items():
        values, weight = column.tolist(), (weights or {}).get(name, 1)
        if name == "size":
            values = [v if pd.isna(v) else SIZES.index(v) for v in values]
        present = [(i, v) for i, v in enumerate(values) if not pd.isna(v)]
        equality = name in ("town", "colour", "member", "constant", *categorical)
        ranged = [v for v in values[:n_ranged] if not pd.isna(v)]
        span = None if equality else max(ranged) - min(ranged)
        for i, a in present:
            for j, b in present:
                if name in asymmetric and not (a or b):
                    continue
                totals[i, j] += weight * (a != b if equality else abs(a - b) / span)
                counts[i, j] += weight
    return totals / counts


def widths(X, **params):
    return sb.silhouette_samples(X, LABELS, metric="gower", **params)


PARAMS = [
    {},
    {"weights": {"town": 3, "age": 0}},
    {"categorical": ["children", "size"]},
    {"asymmetric": ["member"], "weights": {"member": 0.7, "size": 0.3, "joined": 1.1}},
]


@pytest.mark.parametrize("params", PARAMS)
def test_it_is_the_definition(frame, params):
    before, D = frame.copy(), slow_gower(frame, **params)
    assert_allclose(widths(frame, **params), oracle.silhouettes(D, LABELS), atol=1e-12)
    fitted = sb.SilhouetteBound(metric="gower", metric_params=params).fit(frame)
    assert_allclose(fitted.sample_bounds_, oracle.ceilings(D), atol=1e-12)
    points = fitted.evaluate(LABELS).points()
    assert points.index.equals(frame.index)
    assert_allclose(points.b, np.sort(oracle.means(D, LABELS) + 9 * np.eye(3)[LABELS])[:, 0])
    pd.testing.assert_frame_equal(frame, before)


def test_it_agrees_with_the_gower_package(frame):
    table = frame[["age", "children", "town"]].dropna().astype({"children": float, "town": object})
    labels = LABELS[: len(table)]
    D = gower.gower_matrix(table.to_numpy(), cat_features=np.array([False, False, True]))
    ours = sb.silhouette_samples(table, labels, metric="gower")
    assert_allclose(ours, oracle.silhouettes(D.astype(float), labels), atol=1e-5)


def test_other_containers_give_the_same(frame):
    def cells(column):
        return [None if pd.isna(value) else value for value in column]

    polars = pl.DataFrame({name: cells(column) for name, column in frame.items()}).with_columns(
        pl.col("size").cast(pl.Enum(SIZES)),
        pl.col("colour").cast(pl.String).cast(pl.Categorical),
        pl.col("joined").cast(pl.Date),
    )
    assert_allclose(widths(polars), widths(frame), atol=1e-12)
    zoned = frame.assign(joined=frame.joined.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    assert_allclose(widths(zoned), widths(frame), atol=1e-12)
    plain = frame.drop(columns=["size", "colour"])
    for other in (plain.astype(object), plain.to_numpy(), plain.to_numpy().tolist()):
        assert_allclose(widths(other), widths(plain), atol=1e-12)


def test_a_frame_as_read_csv_leaves_it(frame):
    clean = frame.drop(columns=["size", "colour"])
    text = clean.assign(nothing=None).to_csv(index=False)
    read = pd.read_csv(io.StringIO(text), parse_dates=["joined"])
    assert_allclose(widths(read), widths(clean), atol=1e-12)
    with pytest.raises(ValueError, match=r"Column 'joined'.*dates as text"):
        widths(pd.read_csv(io.StringIO(text)))
    with pytest.raises(ValueError, match=r"Column 'age'.*'\?'"):
        widths(read.assign(age=read.age.astype(object).fillna("?")))
    with pytest.raises(ValueError, match="Row 40 of X has no value"):
        sb.silhouette_bound(read.reindex(range(41)), metric="gower")
    codes = clean.assign(children=clean.children.astype("string"))
    assert_allclose(widths(codes, categorical="children"), widths(clean, categorical=[1]))


def test_refusals_name_the_column(frame):
    with pytest.raises(ValueError, match=r"Column 'town'.*gower"):
        sb.silhouette_bound(frame)
    with pytest.raises(ValueError, match=r"column 'age'.*gower"):
        sb.silhouette_bound(frame[["age"]])
    with pytest.raises(ValueError, match="names the column 'city'"):
        widths(frame, weights={"city": 2})
    with pytest.raises(ValueError, match=r"no column in common.*\['[ab]'\]"):
        sb.silhouette_bound(pd.DataFrame({"a": [1, None, 3], "b": [None, 2, 3]}), metric="gower")


def test_ranges_come_from_all_rows_with_weight(frame):
    noisy = np.where(frame.age == frame.age.max(), -1, LABELS)
    kept, report = noisy >= 0, sb.SilhouetteBound(metric="gower").fit(frame).evaluate(noisy)
    expected = oracle.silhouettes(slow_gower(frame)[kept][:, kept], noisy[kept])
    assert_allclose(report.samples[kept], expected, atol=1e-12)
    weights = kept * (1 + LABELS)
    repeated = frame.iloc[np.arange(40).repeat(weights)]
    assert sb.silhouette_score(frame, LABELS, metric="gower", sample_weight=weights) == (
        pytest.approx(sb.silhouette_score(repeated, LABELS.repeat(weights), metric="gower"))
    )


def test_new_rows_follow_the_fit(frame):
    model = sb.SilhouetteClustering(2, metric="gower", min_cluster_size=5, random_state=0).fit(
        frame
    )
    model = pickle.loads(pickle.dumps(model))
    assert model.asw_ == pytest.approx(oracle.silhouettes(slow_gower(frame), model.labels_).mean())
    np.testing.assert_array_equal(model.predict(frame.iloc[::-3]), model.labels_[::-3])
    new = frame.iloc[5:25].assign(town="Oslo")
    D = slow_gower(pd.concat([frame, new]))[40:, :40]
    means = [D[:, model.labels_ == c].mean(axis=1) for c in (0, 1)]
    np.testing.assert_array_equal(model.predict(new), np.argmin(means, axis=0))
    assert sb.asw_scorer(model, frame) == pytest.approx(model.asw_)


def test_pipelines_and_matrix_clusterers_compare_on_a_mixed_frame(frame):
    table = frame[["age", "town"]].dropna()
    encoder = make_column_transformer((StandardScaler(), ["age"]), (OneHotEncoder(), ["town"]))
    runs = {
        "k-means": make_pipeline(encoder, KMeans(n_init=1, random_state=0)),
        "average": AgglomerativeClustering(metric="precomputed", linkage="average"),
    }
    for report in sb.compare_clusterings(table, runs, n_clusters=[2, 3], metric="gower"):
        assert report.asw == pytest.approx(
            oracle.silhouettes(slow_gower(table), report.labels).mean()
        )
    found = sb.certify_silhouette(table, 3, metric="gower", max_iter=2)
    assert report.asw - 1e-9 <= found.asw <= found.bound


DAISY = pd.DataFrame(
    {
        "a": [1, 1, 0, 0, 0, 0],
        "b": [0, 1, 0, 0, 1, 1],
        "c": [0, 0, 0, 0, 1, 0],
        "x": [0, 1, 3, 10, 11, 14],
    }
)


@pytest.mark.parametrize(("asymmetric", "asw"), [(None, 0.293689), (["a", "b", "c"], 0.283031)])
def test_it_agrees_with_daisy(asymmetric, asw):
    score = sb.silhouette_score(DAISY, oracle.L, metric="gower", asymmetric=asymmetric)
    assert score == pytest.approx(asw, abs=1e-6)
    D = sb.gower_distances(DAISY, asymmetric=asymmetric)
    assert oracle.silhouettes(D, oracle.L).mean() == pytest.approx(asw, abs=1e-6)


def test_ways_to_say_yes_and_no():
    expected = sb.gower_distances(DAISY, asymmetric="a")
    for no, yes in ((False, True), (0.0, 1.0), ("No", " yes"), ("N", "Y"), ("FALSE", "TRUE")):
        table = DAISY.assign(a=np.where(DAISY.a, yes, no))
        for form in (table, table.astype({"a": "category"})):
            assert_allclose(sb.gower_distances(form, asymmetric="a"), expected)
    with pytest.raises(ValueError, match="Column 'x' of X is named in asymmetric, but holds 3"):
        sb.gower_distances(DAISY, asymmetric="x")


def test_asymmetric_columns_alone_give_jaccards_distance(rng):
    X = rng.random((30, 4)) < 0.25
    assert (~X.any(axis=1)).sum() > 1
    assert_allclose(sb.gower_distances(X, asymmetric=range(4)), cdist(X, X, "jaccard"))
    with pytest.raises(ValueError, match="no column in common"):
        sb.gower_distances([[0, None], [None, 0], [1, 1]], asymmetric=[0, 1])


@pytest.mark.usefixtures("always_parallel")
@pytest.mark.parametrize("params", PARAMS)
def test_the_matrix_is_the_definition(frame, params):
    with config_context(working_memory=0.01):
        D = sb.gower_distances(frame, n_jobs=2, **params)
    assert_allclose(D, slow_gower(frame, **params), atol=1e-12)
    np.testing.assert_array_equal(D, D.T)
    assert not D.diagonal().any()

    # The second table has a new town, and ages far outside the range of the first.
    other = frame.iloc[:7].assign(age=frame.age.iloc[:7] + 100, town=["Oslo", "Hue"] * 3 + [None])
    expected = slow_gower(pd.concat([frame, other]), n_ranged=40, **params)[:40, 40:]
    assert_allclose(sb.gower_distances(frame, other, **params), expected, atol=1e-12)


def test_a_matrix_of_one_row_or_of_several_tiles(rng):
    assert sb.gower_distances([[1, "a"]], [[1, "a"], [1, "b"]]).tolist() == [[0, 0.5]]
    X = rng.normal(size=(600, 3))
    expected = cdist(X, X, "cityblock", w=1 / np.ptp(X, axis=0)) / 3
    assert_allclose(sb.gower_distances(X), expected, atol=1e-12)


def test_matrices_that_are_refused():
    with pytest.raises(ValueError, match=r"2,000,000 x 2,000,000 .* takes 32,000.0 GB"):
        sb.gower_distances(np.arange(2e6)[:, None])
    with pytest.raises(ValueError, match=r"Y is read as new rows.*same columns in the same order"):
        sb.gower_distances(DAISY, DAISY.iloc[:, ::-1])
    with pytest.raises(ValueError, match=r"Y is read as new rows.*infinity in row 0, column 'x'"):
        sb.gower_distances(DAISY, DAISY.assign(x=np.inf))
