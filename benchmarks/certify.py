"""The ceilings that certify_silhouette proves.

There are three groups of rows. "large" has the ceilings on large data, with the figure that each
must reach. "verdict" has the share of the way from the quick ceiling to the best found that a
default verdict goes. "paper" has the gaps on the sets of Sträng and Dinh. Name groups or rows after
--only. Rows whose data is in FOLDER are left out without it.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import sklearn_silbound as sb

from .datasets import fetch, paper_sets
from .timing import describe_machine


class Row(NamedTuple):
    name: str
    X: Any
    settings: dict[str, Any]
    #: The ceiling to reach, if there is one.
    target: float | None = None


def large_rows(folder: Path | None) -> Iterator[Row]:
    def settings(n_clusters: int, min_size: float, seconds: float) -> dict[str, Any]:
        return {"n_clusters": n_clusters, "min_cluster_size": min_size, "max_time": seconds}

    three = make_blobs(5000, 10, centers=3, cluster_std=5, random_state=0)[0]
    five = make_blobs(5000, 8, centers=5, cluster_std=2.5, random_state=1)[0]
    yield Row("blobs-3", three, settings(3, 817, 60), 0.262)
    yield Row("blobs-5", five, settings(5, 499, 60), 0.515)
    if digits := fetch(folder, "optdigits"):
        yield Row("optdigits-10", digits["X"], settings(10, 58, 30), 0.310)
    if letter := fetch(folder, "letter"):
        letters = letter["X"]
        yield Row("letters-2", letters[:5000], settings(2, 1099, 60), 0.215)
        yield Row("letters-4", letters[:5000], settings(4, 492, 60), 0.295)
        yield Row("letters-all", letters, settings(2, 0.22, 300), 0.23)


def paper_rows(folder: Path | None) -> Iterator[Row]:
    for n, d, k, std in (400, 64, 5, 6), (400, 128, 7, 3):
        X = make_blobs(n, d, centers=k, cluster_std=std, random_state=0)[0]
        yield Row(f"{n}-{d}-{k}-{std}", X, {"n_clusters": range(2, k + 1), "max_time": 20})
    for name, published, arrays in paper_sets(folder):
        k = published.n_clusters
        settings: dict[str, Any] = {"n_clusters": range(2, k + 1), "max_time": 20}
        if len(arrays["X"]) >= 1000:
            min_size = published.min_cluster_size
            settings = {"n_clusters": k, "min_cluster_size": min_size, "max_time": 300}
        yield Row(name, arrays["X"], settings | {"metric": published.metric})


def describe(name: str, certificate: sb.Certificate, seconds: float) -> str:
    return (
        f"{name:<18} found {certificate.asw:.4f}  ceiling {certificate.bound:.4f}  "
        f"shortfall {certificate.gap:6.2%}  quick {certificate.bound_k:.4f}  "
        f"{certificate.status} in {seconds:.1f} s"
    )


def print_certificate(row: Row) -> None:
    start = time.perf_counter()
    certificate = sb.certify_silhouette(row.X, n_jobs=-1, **row.settings)
    line = describe(row.name, certificate, time.perf_counter() - start)
    if row.target is not None:
        outcome = "reached" if certificate.bound <= row.target else "MISSED"
        line += f"  target {row.target:.3f} {outcome}"
    print(line, flush=True)


def print_verdict(row: Row) -> None:
    model = KMeans(row.settings["n_clusters"], n_init=5, random_state=0).fit(row.X)
    start = time.perf_counter()
    certificate = sb.assess_clustering(row.X, model.labels_, max_time=10).certificate
    line = describe(row.name, certificate, time.perf_counter() - start)
    share = (certificate.bound_k - certificate.bound) / (certificate.bound_k - certificate.asw)
    print(f"{line}  {share:.0%} of the way", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="of the data sets")
    parser.add_argument("--only", nargs="*", default=[], help="names of groups or of rows")
    arguments = parser.parse_args()
    print(describe_machine())
    # Compile first.
    sb.certify_silhouette(np.arange(9.0)[:, None] ** 2, 3, max_iter=5)

    large = list(large_rows(arguments.folder))
    verdicts = [row._replace(name=f"verdict-{row.name}") for row in large if len(row.X) == 5000]
    groups = [
        ("large", large, print_certificate),
        ("verdict", verdicts, print_verdict),
        ("paper", list(paper_rows(arguments.folder)), print_certificate),
    ]
    for group, rows, run in groups:
        for row in rows:
            if not arguments.only or {group, row.name} & set(arguments.only):
                run(row)


if __name__ == "__main__":
    main()
