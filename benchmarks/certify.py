"""The gaps that certify_silhouette leaves."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import make_blobs

import sklearn_silbound as sb

from .paper import references
from .timing import describe_machine


def sets(folder: Path | None) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    for n, d, k, std in (400, 64, 5, 6), (400, 128, 7, 3):
        X = make_blobs(n, d, centers=k, cluster_std=std, random_state=0)[0]
        yield f"{n}-{d}-{k}-{std}", X, {"n_clusters": range(2, k + 1)}
    for row, arrays in references(folder) if folder else []:
        k, settings = int(row["n_clusters"]), {"metric": row["metric"]}
        if len(arrays["X"]) < 1000:
            yield row["name"], arrays["X"], settings | {"n_clusters": range(2, k + 1)}
        else:
            limits = {"min_cluster_size": int(row["min_cluster_size"]), "max_time": 300}
            yield row["name"], arrays["X"], settings | {"n_clusters": k} | limits


def print_gaps(folder: Path | None, only: list[str]) -> None:
    sb.certify_silhouette(np.arange(9.0)[:, None] ** 2, 3, max_iter=1)
    for name, X, settings in sets(folder):
        if not only or name in only:
            start = time.perf_counter()
            found = sb.certify_silhouette(X, n_jobs=-1, **{"max_time": 20} | settings)
            print(
                f"{name:<12} found {found.asw:.4f}  ceiling {found.bound:.4f}  "
                f"gap {found.gap:6.2%}  UB_K {found.bound_k:.4f}  {found.status} in "
                f"{time.perf_counter() - start:.1f} s",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="holds paper.csv and its .npz files")
    parser.add_argument("--only", nargs="*", default=[], help="names of data sets")
    arguments = parser.parse_args()
    print(describe_machine())
    print_gaps(arguments.folder, arguments.only)


if __name__ == "__main__":
    main()
