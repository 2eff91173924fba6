import numpy as np
import oracle
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN, KMeans
from sklearn.decomposition import PCA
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


def test_many_clusters_are_sorted_and_the_best_and_the_worst_are_named(rng, ax):
    labels = np.arange(400) % 40
    means = rng.permutation(40) / 50
    samples = means[labels]
    display = SilhouetteDisplay(samples=samples, sample_bounds=samples, labels=labels).plot(ax)
    assert_allclose([band.get_data().values[0] for band in display.bands_], np.sort(means)[::-1])
    texts = [text.get_text() for text in ax.get_yticklabels()]
    assert len(texts) == 10
    assert texts[0] == f"{means.argmax()} (10): 0.78"
    assert texts[-1] == f"{means.argmin()} (10): 0.00"


def test_a_ceiling_far_above_the_curve_does_not_flatten_it(ax):
    curve = {"n_clusters": [2, 3, 4], "asw": [0.05, 0.08, 0.06]}
    far = SilhouetteCurveDisplay(**curve, bound=0.9001).plot(ax)
    assert ax.get_ylim()[1] < 0.12
    assert not any("Ceiling" in text for text in legend_of(far))
    assert ax.texts[-1].get_text() == "Above the plot: ceiling 0.901"
    near = SilhouetteCurveDisplay(**curve, bound=0.15).plot(Figure().subplots())
    assert near.ax_.get_ylim()[1] > 0.15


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
    with pytest.raises(ValueError, match="recorded neither the ASW"):
        SilhouetteCurveDisplay.from_search(search.set_params(scoring=None).fit(iris))


@pytest.mark.parametrize("key", [None, "width"])
def test_a_search_that_recorded_only_the_asw_is_drawn(iris, ax, key):
    scoring = sb.asw_scorer if key is None else {key: sb.asw_scorer}
    grid = {"n_clusters": [2, 3]}
    search = GridSearchCV(KMeans(), grid, scoring=scoring, refit=False, cv=sb.WholeData()).fit(iris)
    display = SilhouetteCurveDisplay.from_search(search, ax=ax)
    assert_allclose(
        display.lines_[0].get_ydata(), search.cv_results_[f"mean_test_{key or 'score'}"]
    )
    assert display.bound_lines_ == []


def test_noise_has_a_band_and_names_sort_as_numbers(ax):
    labels = np.array([str(i % 12) for i in range(24)] + ["-1"] * 6)
    display = SilhouetteDisplay(
        samples=np.zeros(30), sample_bounds=np.ones(30), labels=labels
    ).plot(ax)
    texts = [text.get_text() for text in ax.get_yticklabels()]
    assert texts == [*(f"{i} (2)" for i in range(12)), "noise (6)"]
    assert display.noise_band_.get_height() == pytest.approx(6)


def test_a_bar_is_as_thick_as_its_weight(ax):
    weights = np.array([3, 1, 2, 0, 4, 1])
    display = SilhouetteDisplay.from_labels(oracle.P, oracle.L, sample_weight=weights, ax=ax)
    assert display.asw == pytest.approx(
        sb.silhouette_score(oracle.P, oracle.L, sample_weight=weights)
    )
    thickness = np.concatenate([np.diff(band.get_data().edges) for band in display.bands_])
    assert_allclose(thickness, weights[display.order_])


def test_the_ceiling_is_drawn_at_every_k_between_the_runs(iris, ax):
    runs = {f"k{k}": KMeans(k, random_state=0).fit_predict(iris) for k in (2, 3, 8)}
    display = sb.compare_clusterings(iris, runs | {"outlier": np.minimum(np.arange(150), 3)}).plot(
        ax
    )
    expected = [(k, sb.silhouette_bound(iris, max_clusters=k)) for k in range(2, 9)]
    assert_allclose(display.bound_k_line_.get_xydata(), expected)
    [line] = display.lines_
    assert (list(line.get_xdata()), line.get_linestyle()) == ([2, 3, 4, 8], "-")
    assert list(display.tiny_markers_.get_xdata()) == [4]


def test_any_parameter_can_be_on_the_axis(iris, ax):
    runs = {"dbscan": DBSCAN(), "k-means": KMeans(3, random_state=0)}
    result = sb.compare_clusterings(iris, runs, param_grid={"dbscan": {"eps": [0.9, 0.5]}})
    display = result.plot(ax, x="eps")
    assert_allclose(display.lines_[0].get_xydata(), [(0.5, result[1].asw), (0.9, result[0].asw)])
    assert list(display.lines_[1].get_ydata()) == [result[2].asw] * 2
    assert ax.get_xlabel() == "eps"
    with pytest.raises(ValueError, match="No scored run has the parameter 'gamma'"):
        result.plot(ax, x="gamma")
    given = sb.compare_clusterings(
        oracle.P, {"by hand": {AWKWARD: oracle.L, "b": [0, 0, 1, 1, 1, 1]}}
    )
    display = given.plot(Figure().subplots(), x=AWKWARD)
    assert [text.get_text() for text in display.ax_.get_xticklabels()] == [AWKWARD, "b"]
    assert AWKWARD in legend_of(display)[1]


@pytest.mark.parametrize(
    ("grid", "param_name", "axis"),
    [
        ({"pca__n_components": [2, 3]}, None, "pca__n_components"),
        ({"pca__n_components": [2], "dbscan__eps": [0.4, 0.8]}, "eps", "dbscan__eps"),
    ],
)
def test_a_search_has_its_own_parameter_on_the_axis(grid, param_name, axis, iris, ax):
    pipe = make_pipeline(PCA(), DBSCAN())
    search = GridSearchCV(
        pipe, grid, scoring=sb.asw_and_ratio_scorer, refit="asw", cv=sb.WholeData()
    )
    display = SilhouetteCurveDisplay.from_search(search.fit(iris), param_name=param_name, ax=ax)
    assert (ax.get_xlabel(), list(display.lines_[0].get_xdata())) == (axis, grid[axis])
    assert ax.get_xlim()[1] - ax.get_xlim()[0] < 2 * np.ptp(grid[axis])
    assert "k =" not in "".join(legend_of(display))


def test_the_band_of_chance_lies_under_the_runs(blobs, ax):
    result = sb.compare_clusterings(
        blobs[0], {"k": KMeans(n_init=1)}, n_clusters=[2, 3], baseline=True
    )
    [band] = result.plot(ax).chance_.get_paths()
    assert band.contains_point((3, result[1].baseline.high - 0.01))
    assert not band.contains_point((3, result[1].baseline.high + 0.01))


def test_an_assessment_shows_its_four_figures(blobs, ax):
    found = sb.assess_clustering(*blobs, max_time=None)
    display = found.plot(ax)
    figures = [
        found.report.asw,
        found.certificate.asw,
        found.certificate.bound,
    ]
    assert [marker.get_xdata()[0] for marker in display.markers_.values()] == figures
    assert display.unreachable_.get_x() == found.certificate.bound


def test_an_assessment_shows_the_silhouettes_by_group(iris, ax):
    species = np.repeat([AWKWARD, "b", "c"], 50)
    found = sb.assess_clustering(iris, species, max_time=0)
    display = found.plot(ax)
    display.figure_.draw_without_rendering()
    assert ax.get_yticklabels()[0].get_text() == f"{AWKWARD} (50)"
    assert_allclose(display.bands_[0].get_data().values, np.sort(found.report.samples[:50])[::-1])
    first, second, third = (band.get_facecolor() for band in display.bands_)
    assert first != second == third
