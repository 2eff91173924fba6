import numpy as np
import oracle
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN, KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_silbound as sb
from sklearn_silbound import SilhouetteCurveDisplay, SilhouetteDisplay

AWKWARD = r"_cost in $\nonsense{ and $"


@pytest.fixture
def ax():
    return Figure().subplots()


def legend_of(display):
    display.figure_.draw_without_rendering()
    return [text.get_text() for text in display.ax_.get_legend().get_texts()]


def test_bands_show_the_sorted_silhouettes_and_their_ceilings(rng, ax):
    X, labels = rng.normal(size=(40, 2)), np.array([-1] * 4 + [0, 1] * 17 + [1, 7])
    names = [f"{AWKWARD}{i}" for i in range(40)]
    display = SilhouetteDisplay.from_labels(X, labels, point_names=names, ax=ax)
    matrix = oracle.euclidean(X[4:])
    samples, ceilings = oracle.silhouettes(matrix, labels[4:]), oracle.ceilings(matrix)
    order = np.lexsort((-samples, labels[4:]))
    for patches, values in ((display.bands_, samples), (display.ceilings_, ceilings)):
        assert_allclose(np.concatenate([p.get_data().values for p in patches]), values[order])
    assert [t.get_text() for t in ax.get_yticklabels()] == [names[4 + i] for i in order]
    assert_allclose(
        ax.get_yticks(), np.concatenate([p.get_data().edges[1:] - 0.5 for p in display.bands_])
    )
    assert display.asw_line_.get_xdata()[0] == pytest.approx(samples.sum() / 40)
    assert display.bound_line_.get_xdata()[0] == pytest.approx(ceilings.mean())
    assert ax.get_xlim()[0] < samples.min() < 0
    assert legend_of(display)[-2:] == ["Singleton, scores 0", "Noise, scores 0: 10.0%"]


def test_from_estimator_reads_the_clusterers_space(iris, ax):
    pipe = make_pipeline(StandardScaler(), KMeans(3, random_state=0)).fit(iris)
    display = SilhouetteDisplay.from_estimator(pipe, iris, max_clusters=3, ax=ax)
    assert display.asw == pytest.approx(sb.asw_scorer(pipe, iris))
    assert display.bound == pytest.approx(
        sb.silhouette_bound(pipe[0].transform(iris), max_clusters=3)
    )


def test_many_points_make_few_bars_and_keep_the_extremes(rng, ax):
    samples, labels = rng.uniform(-1, 1, 100_000), rng.integers(50, size=100_000)
    display = SilhouetteDisplay(samples=samples, sample_bounds=abs(samples), labels=labels).plot(ax)
    bars = np.concatenate([band.get_data().values for band in display.bands_])
    assert len(bars) <= 2000
    assert (bars.min(), bars.max()) == (samples.min(), samples.max())
    assert len(ax.get_yticks()) == 50


def test_names_must_fit(ax):
    with pytest.raises(ValueError, match="2 names for 6 points"):
        SilhouetteDisplay.from_labels(oracle.P, oracle.L, point_names=["a", "b"], ax=ax)


def test_curve_of_a_comparison(iris, ax):
    runs = {AWKWARD: KMeans(random_state=0), "dbscan": DBSCAN(0.5)}
    result = sb.compare_clusterings(iris, runs, n_clusters=[1, 4, 2, 3])
    display = result.plot(ax)
    assert_allclose(
        display.lines_[0].get_xydata(), [(k, result[i].asw) for k, i in ((2, 2), (3, 3), (4, 1))]
    )
    curve = [sb.silhouette_bound(iris, max_clusters=k) for k in (2, 3, 4)]
    assert_allclose(display.bound_k_line_.get_ydata(), curve)
    assert display.bound_lines_[0].get_ydata()[0] == pytest.approx(sb.silhouette_bound(iris))
    assert_allclose(display.best_marker_.get_xydata(), [[2, result.best.asw]])
    [shade] = display.unreachable_.get_paths()
    assert shade.contains_point((3, curve[1] + 0.01))
    assert not shade.contains_point((3, curve[1] - 0.01))
    assert legend_of(display)[:2] == [AWKWARD, "dbscan (11% noise)"]


def test_curve_of_a_search_draws_the_recorded_ceilings(iris, ax):
    pipe = Pipeline([("scale", None), ("cluster", KMeans(random_state=0))])
    grid = {"scale": [None, StandardScaler()], "cluster__n_clusters": [2, 3]}
    scorer = sb.SilhouetteScorer(("asw", "bound"), max_clusters=3)
    search = GridSearchCV(pipe, grid, scoring=scorer, refit="asw", cv=sb.WholeData()).fit(iris)
    display = SilhouetteCurveDisplay.from_search(search, ax=ax)
    for place in range(2):
        for lines, key in ((display.lines_, "asw"), (display.bound_lines_, "bound")):
            assert_allclose(
                lines[place].get_ydata(), search.cv_results_[f"mean_test_{key}"][place::2]
            )
    assert legend_of(display)[:2] == ["scale=None", "StandardScaler"]
    with pytest.raises(ValueError, match="param_name"):
        SilhouetteCurveDisplay.from_search(search, param_name="k")
    with pytest.raises(ValueError, match="asw_and_ratio_scorer"):
        SilhouetteCurveDisplay.from_search(search.set_params(scoring=sb.asw_scorer).fit(iris))
