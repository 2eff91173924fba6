"""Pickle one of each public object, with the package that is importable.

Run it on a release, as ``python write.py format_N.pickle.gz``, in the oldest supported
environment: scikit-learn and NumPy read older pickles, not newer ones. Never rewrite an existing
file. An older file holds only the objects that its release could make.
"""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.cluster import DBSCAN, KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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

counts = np.array([3, 1, 2, 1, 4, 1])
table = pd.DataFrame(
    {
        "x": P[:, 0],
        "town": ["Lund", "Lund", " Lund ", "Ystad", "ystad", "Ystad"],
        "level": pd.Categorical.from_codes([0, 0, 1, 1, 2, 2], ["lo", "mid", "hi"], ordered=True),
        "id": list("uvwxyz"),
    },
    index=list("abcdef"),
)
gower = {"metric": "gower", "metric_params": {"weights": {"id": 0}, "categorical": ["town"]}}
# Two clouds that overlap, made without random numbers.
cloud = np.sin(np.arange(1800.0) ** 2).reshape(900, 2) + (np.arange(900) % 2)[:, None]
repeatable = {"max_time": None, "max_iter": 2}
certificate = sb.certify_silhouette(P, range(2, 4), **repeatable)
with config_context(working_memory=2):
    large_certificate = sb.certify_silhouette(cloud, 2, min_cluster_size=0.2, **repeatable)
with config_context(enable_metadata_routing=True):
    requesting = sb.SilhouetteScorer("asw").set_score_request(sample_weight="w")
assessment = sb.assess_clustering(P, KMeans(2, n_init=3, random_state=0), max_time=None)
many = (np.arange(26_000) % 7 + 20 * (np.arange(26_000) % 2))[:, None]
objects |= {
    "bound, counts": sb.SilhouetteBound().fit(P, sample_weight=counts),
    "bound, fractions": sb.SilhouetteBound().fit(P, sample_weight=1.5 * counts),
    "bound, table": sb.SilhouetteBound(**gower).fit(table),
    "bound, certified": sb.SilhouetteBound(max_clusters=3, max_time=5).fit(P),
    "clustering": sb.SilhouetteClustering(random_state=0).fit(P),
    "clustering, counts": sb.SilhouetteClustering(2, random_state=0).fit(P, sample_weight=counts),
    "clustering, table": sb.SilhouetteClustering(2, random_state=0, **gower).fit(table),
    "scorer, certified": sb.SilhouetteScorer(certificate=certificate),
    "scorer, request": requesting,
    "splitter": sb.WholeData(),
    "interval": sb.Interval(0.5, 0.4, 0.6),
    "certificate": certificate,
    "certificate, counts": sb.certify_silhouette(P, 2, sample_weight=counts, **repeatable),
    "certificate, fractions": sb.certify_silhouette(P, 2, sample_weight=1.5 * counts),
    "certificate, large": large_certificate,
    "baseline": sb.silhouette_baseline(cloud[:60], 2),
    "assessment": assessment,
    "assessment, noisy": sb.assess_clustering(cloud[:90], DBSCAN(0.3), max_time=1),
    "assessment, distances": sb.assess_clustering(
        abs(P - P.T), list("aabbbb"), metric="precomputed"
    ),
    "assessment, sampled": sb.assess_clustering(many, np.arange(26_000) % 2, max_time=1),
    "assessment display": sb.AssessmentDisplay(assessment),
    "comparison, baseline": sb.compare_clusterings(P, runs, n_clusters=[2], baseline=True),
}
objects["report, table"] = objects["bound, table"].evaluate(L)
objects["report, counts"] = objects["bound, counts"].evaluate(L)
objects["report, fractions"] = objects["bound, fractions"].evaluate(L)

bell = np.sin(np.arange(2400.0) ** 2).reshape(300, 2, 4).mean(axis=2)
blobs = bell + 9 * (np.arange(300) % 3)[:, None]
miscut = np.where(np.arange(300) % 3, "joined", np.where(blobs[:, 0] < 0, "left", "right"))
scaled = make_pipeline(StandardScaler(), KMeans(3, n_init=3, random_state=0))
separation = sb.cluster_separation(blobs, miscut)
asymmetric = {"metric": "gower", "metric_params": {"asymmetric": [1]}}
objects |= {
    "separation": separation,
    "separation display": sb.SeparationDisplay(separation),
    "assessment, advice": sb.assess_clustering(blobs, miscut, max_time=1),
    "report, no bounds": sb.silhouette_report(blobs, scaled, bounds=False),
    "clustering, refined": sb.SilhouetteClustering(init=scaled, random_state=0).fit(blobs),
    "bound, asymmetric": sb.SilhouetteBound(**asymmetric).fit(np.column_stack([P, L])),
    "feature weights": sb.FeatureWeightedKMeans(3, random_state=0).fit(blobs),
}

compared = sb.compare_clusterings(blobs, {"k-means": kmeans}, n_clusters=range(2, 6))
objects |= {
    "comparison, groups": compared,
    "recommendation": compared.recommendation,
    "scorer, groups": sb.asw_and_groups_scorer,
    "index": sb.recommended_index,
    "assessment, stable": sb.assess_clustering(blobs, scaled, max_time=0),
    "certificate, limited": sb.certify_silhouette(P, 2, max_cluster_size=3, **repeatable),
    "clustering, limited": sb.SilhouetteClustering(2, max_cluster_size=3, random_state=0).fit(P),
}

if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(gzip.compress(pickle.dumps(objects, protocol=4)))
