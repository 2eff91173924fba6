"""Whole distance matrices, and the memory that there is for them.

psutil knows only the machine's memory. On Linux, a container or a batch job has a lower limit,
which is set on the process's control group (cgroup) or on any group above it.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from ..distances import Distances, Stored
from ..types import Floats
from .reducers import Block, EachRow
from .sweep import sweep_rows
from .workers import Workers

#: Lists this process's group in each hierarchy, in lines such as "4:memory:/jobs/17".
_MEMBERSHIP = Path("/proc/self/cgroup")
_HIERARCHIES = Path("/sys/fs/cgroup")


class _CgroupFiles(NamedTuple):
    """Where one version of cgroups states a group's memory."""

    limit: str
    usage: str
    #: The prefix of the entries in memory.stat that count the groups below it too.
    total: str


#: By the controller's name, which is also the folder of its hierarchy. Version 2 has no name.
_CGROUP_FILES = {
    "": _CgroupFiles("memory.max", "memory.current", total=""),
    "memory": _CgroupFiles("memory.limit_in_bytes", "memory.usage_in_bytes", total="total_"),
}


def available_memory() -> int:
    """Return the bytes that this process can still take."""
    return min([psutil.virtual_memory().available, *_room_in_cgroups()])


def _room_in_cgroups() -> Iterator[int]:
    """Yield the bytes that are left in each group with a limit that holds this process."""
    if not _MEMBERSHIP.exists():
        return
    for line in _MEMBERSHIP.read_text().splitlines():
        _, controller, path = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        files = _CGROUP_FILES[controller]
        own = Path(path.lstrip("/"))
        # A container may see only the top of its hierarchy, which is then its own group.
        for group in (own, *own.parents):
            folder = _HIERARCHIES / controller / group
            if (folder / files.limit).exists():
                limit = (folder / files.limit).read_text().strip()
                if limit != "max":
                    yield max(int(limit) - _used_in(folder, files), 0)


def _used_in(folder: Path, files: _CgroupFiles) -> int:
    """Return a group's usage, less the pages of files and memory maps, which Linux can drop."""
    used = int((folder / files.usage).read_text())
    statistics = folder / "memory.stat"
    if statistics.exists():
        for name, value in map(str.split, statistics.read_text().splitlines()):
            if name in (f"{files.total}active_file", f"{files.total}inactive_file"):
                used -= int(value)
    return used


def full_matrix(distances: Distances, workers: Workers) -> Floats:
    """Return all distances, on the scale of their blocks."""
    if not workers.local:
        return sweep_rows(distances, EachRow(_copy_of), workers)
    # Threads write into the one matrix, so that it is never held twice.
    matrix = np.empty((distances.n, distances.n_targets))

    def store(block: Block) -> Floats:
        matrix[block.rows[0] : block.rows[-1] + 1] = block.values
        return np.empty(0)

    sweep_rows(distances, EachRow(store, cost=2), workers)
    return matrix


def _copy_of(block: Block) -> Floats:
    return block.values.copy()


def stored(distances: Distances, matrix: Floats) -> Distances:
    """Return the same distances, read from their `full_matrix`."""
    return replace(distances, points=np.arange(len(matrix)), maker=Stored(matrix, None))


def kept_if_slow(distances: Distances, workers: Workers) -> Distances:
    """Before several sweeps: store the results of a user's function, if they fit."""
    matrix_bytes = 8 * distances.n**2
    if distances.maker.worth_keeping and matrix_bytes <= workers.memory:
        return stored(distances, full_matrix(distances, workers))
    return distances
