"""Time every entry point beside its fastest peer, and beside only producing the distances."""

import argparse
import tempfile
from pathlib import Path

from . import cases, cliffs
from .cases import Case
from .timing import best_times, describe_machine, in_new_process, peak_megabytes

GROUPS = {
    "headline": cases.headline,
    "doors": cases.doors,
    "small": cases.small,
    "shapes": cases.shapes,
    "metrics": cases.other_metrics,
    "manhattan": cases.sorted_columns,
    "cliffs": cliffs.cliffs,
    "other": cliffs.other_data,
}
_START = """
import time
t0 = time.perf_counter()
import sklearn.cluster, numpy
t1 = time.perf_counter()
import sklearn_silbound as sb

from .datasets import PIXELS, fetch, paper_sets, sets_in
t2 = time.perf_counter()
X, y = numpy.random.default_rng(0).random((500, {d})), numpy.arange(500) % 3
{call}
print(t1 - t0, t2 - t1, time.perf_counter() - t2)
"""
_FIRST_CALLS = [
    (32, "sb.SilhouetteBound().fit(X)"),
    (2, "sb.SilhouetteBound().fit(X)"),
    (32, "sb.silhouette_score(X, y)"),
    (32, "sb.silhouette_bound(X, max_clusters=3)"),
    (32, "sb.compare_clusterings(X, dict(run=y))"),
    (32, "sb.ratio_scorer(sklearn.cluster.KMeans(3).fit(X), X)"),
    (32, "sb.silhouette_score(X, y, metric='gower')"),
    (32, "sb.silhouette_baseline(X, 3)"),
    (32, "sb.SilhouetteClustering(3, min_cluster_size=50).fit(X)"),
    (32, "sb.certify_silhouette(X, 3, max_iter=0)"),
    (32, "sb.assess_clustering(X, y, max_time=0)"),
]


def print_start_up() -> None:
    """Time a first call with an empty Numba cache, and again in the next process."""
    print(f"{'seconds':<62}{'sklearn':>8}{'import':>8}{'first ever':>11}{'later':>7}")
    for d, call in _FIRST_CALLS:
        with tempfile.TemporaryDirectory() as cache:
            arguments = ["-c", _START.format(d=d, call=call)]
            first = in_new_process(arguments, NUMBA_CACHE_DIR=cache)[2]
            sklearn, ours, later = in_new_process(arguments, NUMBA_CACHE_DIR=cache)
        print(f"{f'{call}, d = {d}':<62}{sklearn:8.2f}{ours:8.2f}{first:11.2f}{later:7.2f}")


def print_case(case: Case, rounds: int) -> None:
    """Print one row: warm times, their ratios and our peak memory."""
    case.ours()
    calls = [case.ours, *case.peers.values(), *filter(None, [case.floor])]
    ours, *others = best_times(calls, rounds)
    floor = f"{ours / others.pop():.2f}" if case.floor else ""
    row = f"{case.name:<46}{ours * 1e3:10.2f}{peak_megabytes(case.ours):7.0f}{floor:>8}"
    if others:
        taken, name = min(zip(others, case.peers, strict=True))
        verdict = "" if taken / ours >= case.target else "  MISSED"
        row += f"  {name:<13}{taken * 1e3:10.2f}{taken / ours:7.2f}x{case.target:6.2g}x{verdict}"
    print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--groups", nargs="+", choices=[*GROUPS, "start"], default=[*GROUPS, "start"]
    )
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--data", type=Path, help="of the data sets")
    args = parser.parse_args()
    print(describe_machine())
    for group in args.groups:
        print()
        if group == "start":
            print_start_up()
            continue
        ours = f"{group:<46}{'ms':>10}{'MB':>7}{'/ floor':>8}"
        print(f"{ours}  {'peer':<13}{'ms':>10}{'ratio':>8}{'aim':>7}")
        for case in GROUPS[group](args.data):
            if args.only in case.name:
                print_case(case, args.rounds)


if __name__ == "__main__":
    main()
