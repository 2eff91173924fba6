"""Pickle one of each public object, with the package that is importable.

Run it on a release, as ``python write.py format_N.pickle``, in the oldest supported environment:
scikit-learn and NumPy read older pickles, not newer ones. Never rewrite an existing file.
"""

import pickle
import sys
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_silbound as sb

P, L = np.array([[0.0], [1], [3], [10], [11], [14]]), np.array([0, 0, 0, 1, 1, 1])
kmeans, noisy = KMeans(n_init=3, random_state=0), [0, 0, -1, 1, 1, 1]
search = GridSearchCV(
    make_pipeline(sb.SilhouetteBound(), kmeans),
    {"kmeans__n_clusters": [2, 3]},
    scoring=sb.asw_and_ratio_scorer,
    refit="ratio",
    cv=sb.WholeData(),
)
runs = {"k-means": kmeans, "noisy": noisy, "one": L * 0}
objects = {
    "bound": sb.SilhouetteBound(min_cluster_size=2, max_clusters=3).fit(P),
    "bound, precomputed": sb.SilhouetteBound(metric="precomputed").fit(abs(P - P.T)),
    "bound, sparse": sb.SilhouetteBound(metric="l1").fit(sparse.csr_array(P)),
    "bound, integers": sb.SilhouetteBound().fit(P.astype(np.int64) + 17 * 10**17),
    "bound, parameters": sb.SilhouetteBound(metric="minkowski", metric_params={"p": 3}).fit(P),
    "scorer": sb.SilhouetteScorer(("asw", "bound"), max_clusters=2, random_state=None),
    "search": search.fit(P),
    "report": sb.SilhouetteBound().fit(P).evaluate(L),
    "report, noisy": sb.SilhouetteBound().fit(P).evaluate(noisy),
    "comparison": sb.compare_clusterings(P, runs, n_clusters=[2, 3]),
    "estimate": sb.estimate_silhouette(P, L, sample_size=4, random_state=0),
    "display": sb.SilhouetteDisplay(samples=L / 2, sample_bounds=L, labels=noisy),
    "curve": sb.SilhouetteCurveDisplay(n_clusters=[2, 3], asw=[0.7, 0.5], bound=0.8),
}
if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(objects, protocol=4))
