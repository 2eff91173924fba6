"""Time and peak memory against n, beside the peers for as far as they go. Linux only.

Each figure comes from a process of its own. Memory is the peak resident size beyond that with the
data loaded and the code warm.
"""

import argparse
import re
import signal
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from silhouette_upper_bound import upper_bound
from sklearn import metrics

import sklearn_silbound as sb

from .cases import blobs
from .timing import describe_machine, in_new_process, peak_megabytes, seconds

#: Each call, with the most points that it is given.
CALLS: dict[str, tuple[Any, int]] = {
    "bound": (lambda X, y: sb.SilhouetteBound(n_jobs=-1).fit(X), 200_000),
    "UB_K": (lambda X, y: sb.silhouette_bound(X, max_clusters=20, n_jobs=-1), 200_000),
    "ASW": (lambda X, y: sb.silhouette_score(X, y, n_jobs=-1), 200_000),
    "ASW, n / 10 clusters": (
        lambda X, y: sb.silhouette_score(X, np.arange(len(X)) % (len(X) // 10), n_jobs=-1),
        200_000,
    ),
    "ASW, cosine": (lambda X, y: sb.silhouette_score(X, y, metric="cosine", n_jobs=-1), 10**6),
    "paper's bound": (lambda X, y: upper_bound(metrics.pairwise_distances(X)), 20_000),
    "scikit-learn's ASW": (metrics.silhouette_score, 200_000),
    "ASW, weights": (
        lambda X, y: sb.silhouette_score(X, y, sample_weight=1 + y % 3, n_jobs=-1),
        50_000,
    ),
    "bound, weights": (
        lambda X, y: sb.silhouette_bound(X, sample_weight=1 + y % 3, n_jobs=-1),
        50_000,
    ),
    "ASW, Gower": (
        lambda X, y: sb.silhouette_score(X[:, :10], y, metric="gower", n_jobs=-1),
        50_000,
    ),
    "search": (lambda X, y: sb.SilhouetteClustering(10, random_state=0, n_jobs=-1).fit(X), 50_000),
    "baseline": (lambda X, y: sb.silhouette_baseline(X, 10, n_jobs=-1), 10**6),
    "assessment": (lambda X, y: sb.assess_clustering(X, y // 4), 10**6),
    "estimate": (lambda X, y: sb.estimate_silhouette(X, y, n_jobs=-1, random_state=0), 10**6),
}


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def measure_one(name: str, n: int) -> None:
    """Print the seconds and the megabytes of one call."""
    call, (X, y) = CALLS[name][0], blobs(n)
    call(X[:2500], y[:2500]) if name != "assessment" else sb.assess_clustering(
        X[:99], y[:99] // 4, max_time=1
    )
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _megabytes("VmRSS")
    taken = min(
        seconds(lambda: call(X, y)) for _ in range(3 if n <= 20_000 and name != "assessment" else 1)
    )
    print(taken, _megabytes("VmHWM") - before)


def print_estimate() -> None:
    """Show how wide the default intervals are for a million points."""
    print(sb.estimate_silhouette(*blobs(10**6), n_jobs=-1, random_state=0))


def print_interruption() -> None:
    """Show how soon Ctrl-C returns."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    X, _ = blobs(200_000)
    y = np.arange(len(X)) % 20  # Under the true labels, the ASW would be done before the signal.
    for name in ("bound", "UB_K", "ASW"):
        CALLS[name][0](X[:99], y[:99])
        threading.Timer(3, signal.raise_signal, [signal.SIGINT]).start()
        start = time.perf_counter()
        with suppress(KeyboardInterrupt):
            CALLS[name][0](X, y)
        print(f"Ctrl-C, {name}: {time.perf_counter() - start - 3:.2f} s")


def print_memory_map(n: int = 46_400) -> None:
    """Stream a float32 file of over 2 ** 31 entries (8.6 GB), and check it against features."""
    x = np.random.default_rng(0).integers(10**6, size=n).astype(np.float32)
    labels = x // 250_000
    expected = sb.silhouette_bound(x[:, None], n_jobs=-1), sb.silhouette_score(x[:, None], labels)
    with tempfile.TemporaryFile() as file:
        for part in np.array_split(x, 200):
            np.abs(part[:, None] - x).tofile(file)
        D = np.memmap(file, np.float32, "r", shape=(n, n))
        settings = {"metric": "precomputed", "n_jobs": -1}
        calls = {
            "bound": lambda: sb.SilhouetteBound(**settings).fit(D).upper_bound_,
            "ASW": lambda: sb.silhouette_score(D, labels, **settings),
        }
        for (name, call), value in zip(calls.items(), expected, strict=True):
            error, taken, peak = abs(call() - value), seconds(call), peak_megabytes(call)
            print(f"memory map, {name}: {taken:.1f} s, {peak:.0f} MB allocated, off by {error:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[5000, 20_000, 50_000, 200_000, 10**6]
    )
    parser.add_argument("--calls", nargs="+", choices=CALLS, default=list(CALLS))
    parser.add_argument("--one", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        return measure_one(args.calls[0], args.sizes[0])
    print(describe_machine())
    print(f"{'d = 32':<22}{'n':>10}{'seconds':>10}{'ns / n^2':>10}{'MB':>8}")
    for name in args.calls:
        for n in (n for n in args.sizes if n <= CALLS[name][1]):
            arguments = ["-m", __spec__.name, "--one", "--calls", name, "--sizes", str(n)]
            taken, peak = in_new_process(arguments)
            print(
                f"{name:<22}{n:>10,}{taken:10.3f}{taken / n**2 * 1e9:10.3f}{peak:8.0f}", flush=True
            )
    if args.calls == list(CALLS):
        print_estimate()
        print_interruption()
        print_memory_map()


if __name__ == "__main__":
    main()
