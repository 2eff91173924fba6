"""Time the README's example while it compiles, and again from the cache."""

import argparse
import os
import runpy
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from numba.core import event

from .timing import describe_machine, seconds

EXAMPLE = str(Path(__file__).parents[1] / "doc" / "examples" / "wine_search.py")


def print_kernels() -> None:
    """Run the example here, and list the compile time of each kernel without its helpers'."""
    with event.install_recorder("numba:compile") as recorder:
        runpy.run_path(EXAMPLE)
    taken: Counter[str] = Counter()
    stack: list[str] = []
    last = 0.0
    for moment, compiling in recorder.buffer:
        if stack:
            taken[stack[-1]] += moment - last
        last = moment
        if compiling.is_start:
            stack.append(compiling.data["dispatcher"].__name__)
        else:
            stack.pop()
    for name, spent in taken.most_common(20):
        print(f"{spent:6.2f} s  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--kernels", action="store_true", help="profile instead, under an empty NUMBA_CACHE_DIR"
    )
    arguments = parser.parse_args()
    if arguments.kernels:
        print_kernels()
        return
    print(describe_machine())
    for _ in range(arguments.rounds):
        with tempfile.TemporaryDirectory() as cache:
            settings = {"env": os.environ | {"NUMBA_CACHE_DIR": cache}, "capture_output": True}
            run = partial(subprocess.run, [sys.executable, EXAMPLE], check=True, **settings)
            print(f"first run {seconds(run):.1f} s, second {seconds(run):.1f} s", flush=True)


if __name__ == "__main__":
    main()
