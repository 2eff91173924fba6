"""How often cluster_separation finds a gap that is not there, and misses one that is.

The peer is Hartigan's dip test on equally many members of each pair of neighbours, projected on the
line between their centres.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from diptest import diptest
from joblib import Memory, Parallel, delayed
from scipy.cluster.hierarchy import DisjointSet
from sklearn import datasets
from sklearn.cluster import HDBSCAN, AgglomerativeClustering, KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances_argmin
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import normalize

import sklearn_silbound as sb

from .baseline import PREPARED, SHAPES
from .clouds import NEW_CLOUDS, NEW_CURVES, TUNED_CLOUDS, TUNED_CURVES, WRAPPED, Cloud
from .datasets import fetch, sets_in
from .timing import describe_machine, peak_megabytes, seconds

DIP_LEVEL = 0.001
#: The sizes that each clusterer gets. Those that visit all pairs get smaller ones.
SIZES = {
    "k-means": (100, 300, 1000, 5000, 20_000),
    "Ward": (100, 300, 1000, 3000),
    "mixture": (100, 300, 1000, 3000),
    "HDBSCAN": (100, 300, 1000, 3000),
    "search": (100, 300, 1000),
}
N_CLUSTERS = (2, 2, 3, 4, 6, 10, 20)


class Outcome(NamedTuple):
    """What the two tests found in one clustering."""

    n_groups: int
    has_hidden_gap: bool
    dip_groups: int


def fit(X: Any, method: str, k: int, seed: int) -> Any:
    covariance = "full" if X.shape[1] <= 20 else "diag"
    clusterers = {
        "k-means": KMeans(k, n_init=1, random_state=seed),
        "Ward": AgglomerativeClustering(k),
        "mixture": GaussianMixture(
            k, covariance_type=covariance, reg_covar=1e-3, random_state=seed
        ),
        "HDBSCAN": HDBSCAN(max(5, len(X) // (5 * k)), min_samples=5, copy=True),
        "search": sb.SilhouetteClustering(k, n_init=1, random_state=seed),
    }
    return clusterers[method].fit_predict(X)


def dip_groups(X: Any, labels: Any, found: Any) -> int:
    """Join the same pairs of neighbours, unless the dip test finds two peaks."""
    rng = np.random.default_rng(0)
    sets = DisjointSet(label for group in found.groups for label in group)
    for a, b in found.pairs()[["cluster", "neighbor"]].to_numpy():
        first, second = X[labels == a], X[labels == b]
        size = min(len(first), len(second))
        axis = first.mean(axis=0) - second.mean(axis=0)
        positions = [rng.permutation(members @ axis)[:size] for members in (first, second)]
        if size < 2 or diptest(np.concatenate(positions))[1] > DIP_LEVEL:
            sets.merge(a, b)
    return sets.n_subsets


def judge(X: Any, labels: Any) -> Outcome:
    found = sb.cluster_separation(X, labels)
    return Outcome(found.n_groups, bool(found.splits), dip_groups(X, labels, found))


def judge_cloud(cloud: Cloud, seed: tuple[int, int], fitter: Any) -> tuple[str, Outcome]:
    rng = np.random.default_rng(seed)
    method = list(SIZES)[seed[1] % len(SIZES)]
    X = cloud(rng, int(rng.choice(SIZES[method]))) * 1.0
    # Discrete data may have fewer distinct rows than that.
    k = min(int(rng.choice(N_CLUSTERS)), len(np.unique(X[:1000], axis=0)))
    return method, judge(X, fitter(X, method, k, seed[1]))


def of_some_width(shape: Any, widths: tuple[int, ...], rng: Any, n: int) -> Any:
    return shape(rng, n, int(rng.choice(widths if n <= 1000 else widths[:-1])))


def families() -> Iterator[tuple[str, dict[str, Cloud]]]:
    plain = {name: partial(of_some_width, make, (2, 5, 20, 200)) for name, make in SHAPES.items()}
    prepared = {name: partial(of_some_width, make, (5, 10, 50)) for name, make in PREPARED.items()}
    yield "Single clouds, tuned on", plain | prepared | TUNED_CLOUDS
    yield "Single clouds, held out", NEW_CLOUDS
    yield "Curved clouds, tuned on", TUNED_CURVES
    yield "Curved clouds, held out", NEW_CURVES


def print_alarms(name: str, outcomes: list[Outcome]) -> None:
    n_groups, hidden, by_dip = np.array(outcomes).T
    alarms = (n_groups > 1) | (hidden > 0)
    print(
        f"  {name:<30}{alarms.sum():>4} of {len(alarms):<5}{alarms.mean():>6.1%}   "
        f"hidden {hidden.sum():>3}   dip test {np.mean(by_dip > 1):>6.1%}",
        flush=True,
    )


def print_false_alarms(repeats: int, fitter: Any, n_jobs: int) -> None:
    for title, clouds in families():
        print(f"{title}: a gap or a hidden gap")
        results = []
        for number, (name, cloud) in enumerate(clouds.items()):
            tasks = (delayed(judge_cloud)(cloud, (number, i), fitter) for i in range(repeats))
            results += Parallel(n_jobs)(tasks)
            print_alarms(name, [outcome for _, outcome in results[-repeats:]])
        for method in list(SIZES)[:repeats]:
            print_alarms(f"all, by {method}", [found for by, found in results if by == method])
        print_alarms("all", [outcome for _, outcome in results])


def print_shapes(folder: Path | None, fitter: Any) -> None:
    sets = fetch(folder, "shapes")
    for title, factor in ("Artificial sets", 1), ("The same, cut into twice as many", 2):
        counts: Counter[str] = Counter()
        missed = []
        for name, table in sets.items():
            X, labels = table[:, :-1], table[:, -1].astype(int)
            k = len(set(labels))
            found = judge(X, labels if factor == 1 else fitter(X, "k-means", 2 * k, 0))
            counts["some gap"] += found.n_groups > 1
            counts["the true number"] += found.n_groups == k
            counts["a hidden gap"] += found.has_hidden_gap
            counts["dip test: some gap"] += found.dip_groups > 1
            counts["dip test: the true number"] += found.dip_groups == k
            if found.n_groups != k:
                missed.append(f"{name} ({found.n_groups} for {k})")
        print(f"{title}, of {len(sets)}: {dict(counts)}\n  missed: {', '.join(missed)}")


def deviations_apart(X: Any, is_first: Any) -> float:
    """Return how far apart a cross-validated linear discriminant puts two classes."""
    discriminant = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    scores = cross_val_predict(discriminant, X, is_first, method="decision_function")
    first, second = scores[is_first], scores[~is_first]
    return abs(first.mean() - second.mean()) / np.sqrt((first.var() + second.var()) / 2)


def print_classes(folder: Path | None) -> None:
    for collection in "labelled", "artificial":
        right = []
        far_apart: Counter[str] = Counter()
        for _, X, y in sets_in(folder, collection):
            found = sb.cluster_separation(X, y)
            right.append(found.n_groups == len(set(y[y >= 0])))
            for a, b, status in found.pairs()[["cluster", "neighbor", "status"]].to_numpy():
                both = np.isin(y, [a, b])
                if collection == "labelled" and deviations_apart(X[both], y[both] == a) >= 5:
                    far_apart[status] += 1
        print(f"{collection}: as many groups as classes in {sum(right)} of {len(right)} sets")
        if far_apart:
            print(f"  pairs of classes 5 deviations apart: {dict(far_apart)}")


def print_wrapped() -> None:
    print("Two classes that wrap around each other: statuses, and the dip test's finds, in 10 sets")
    for name, make in WRAPPED.items():
        for n in 200, 500, 5000:
            sets = [make(np.random.default_rng(seed), n) for seed in range(10)]
            found = [sb.cluster_separation(*data) for data in sets]
            statuses = Counter(result.pairs().status[0] for result in found)
            dips = [dip_groups(*data, result) > 1 for data, result in zip(sets, found, strict=True)]
            print(f"  {name:<9}{n:>5} rows  {dict(statuses)}  dip test {sum(dips)}")


def print_real(folder: Path | None) -> None:
    sets = {
        "iris": datasets.load_iris(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
    }
    if cells := fetch(folder, "pbmc"):
        sets["blood cells"] = cells["X"], cells["leiden"]
    for name, (X, labels) in sets.items():
        found = sb.cluster_separation(X, labels)
        by_seed = Counter(
            sb.cluster_separation(X, labels, random_state=s).n_groups for s in range(20)
        )
        print(
            f"{name}: {found.groups}; groups with 20 seeds {dict(by_seed)}; "
            f"dip test {dip_groups(X, labels, found)}"
        )


def print_speed() -> None:
    print(describe_machine())
    rng = np.random.default_rng(0)
    sb.cluster_separation(*datasets.load_iris(return_X_y=True))  # Compiles.
    for k in 20, 1000:
        X = rng.normal(size=(1_000_000, 32))
        centres = rng.normal(size=(k, 32))
        labels = pairwise_distances_argmin(X, normalize(centres))
        for name, data in ("blobs", X + 5 * centres[labels]), ("slices of one cloud", X):
            call = partial(sb.cluster_separation, data, labels)
            print(f"1,000,000 x 32, {k:,} {name}: {seconds(call):.1f} s", flush=True)
            if name == "blobs":
                print(f"  {peak_megabytes(call):,.0f} MB beside the data's {X.nbytes / 1e6:,.0f}")


def print_many_clusters() -> None:
    X = np.random.default_rng(0).normal(size=(20_000, 10))
    labels = pairwise_distances_argmin(X, X[:2000])
    taken = seconds(partial(sb.cluster_separation, X, labels))
    print(f"20,000 x 10, 2,000 slices of one cloud: {taken:.1f} s")


def main() -> None:
    warnings.filterwarnings("ignore", "A cluster ended at the automatic minimum")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the data sets")
    parser.add_argument("--repeats", type=int, default=40, help="sets for each kind of cloud")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the clusterings")
    parser.add_argument("--jobs", type=int, default=2, help="processes for the clouds")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    arguments = parser.parse_args()
    if arguments.only != "speed":
        fitter = Memory(arguments.cache, verbose=0).cache(fit)
        print_real(arguments.folder)
        print_classes(arguments.folder)
        print_shapes(arguments.folder, fitter)
        print_wrapped()
        print_false_alarms(arguments.repeats, fitter, arguments.jobs)
    if arguments.only != "accuracy":
        print_speed()
        print_many_clusters()


if __name__ == "__main__":
    main()
