"""Tuning: a smooth sum of the largest entries of a row, and its gradient, in single precision.

The sum of the r largest v_j is the least r t + sum_j max(v_j - t, 0) over thresholds t. Here the
kink is rounded over a width, so that an entry near the threshold is partly chosen. Each threshold
is kept from one step to the next, where it needs little correction.
"""

import numpy as np

from ..._core.jit import summing_helper, summing_kernel
from ..._core.types import Singles

#: Rows are padded to a multiple of this, with entries that are never chosen, to fill whole vectors.
_LANES, _NEVER = 64, np.float32(-1e9)
_ZERO: Singles = np.float32(0)
_HALF: Singles = np.float32(0.5)
_ONE: Singles = np.float32(1)
#: An option that is less likely than this is left out of the gradient.
_UNLIKELY = 5e-5
#: The most steps that a poor option sits out.
_PATIENCE = 8


@summing_helper
def _share(z: Singles) -> Singles:
    z = z if z > _ZERO else _ZERO
    return z if z < _ONE else _ONE


@summing_helper
def _soft_top(
    rows: Singles,
    x: Singles,
    y: Singles,
    count: int,
    threshold: Singles,
    floor: float,
    precision: float,
) -> tuple[Singles, Singles]:
    """Return the sum for rows[0] + x rows[1] + y rows[2] at a width of 1, and its threshold.

    Any threshold gives an upper bound, and one under `floor` is good enough.
    """
    low, high, step = -np.inf, np.inf, 1.0
    x, y = np.float32(x), np.float32(y)
    for _ in range(60):
        chosen = partly = value = _ZERO
        offset = np.float32(0.5 - threshold)
        for j in range(rows.shape[1]):
            z = rows[0, j] + x * rows[1, j] + y * rows[2, j] + offset
            share = _share(z)
            chosen += share
            partly += _ONE if share == z else _ZERO
            value += share * (z - share * _HALF)
        total, excess = count * threshold + value, chosen - count
        move = excess / max(partly, _HALF)
        if total < floor or abs(excess) < precision * min(1 + partly, 10):
            return (
                (total, threshold)
                if total < floor
                else (total - excess * move / 2, threshold + move)
            )
        low, high = (threshold, high) if excess > 0 else (low, threshold)
        threshold += max(min(move, step), -step) if partly else np.sign(excess) * step
        threshold, step = threshold if low < threshold < high else (low + high) / 2, 3 * step
    return total, threshold


@summing_helper
def _combine(rows: Singles, a: Singles, b: Singles) -> None:
    a, b = np.float32(a), np.float32(b)
    for j in range(rows.shape[1]):
        rows[0, j] = a * rows[3, j] + b * rows[4, j] + rows[5, j]


@summing_helper
def _padded(n: int) -> Singles:
    return np.zeros((6, -(-n // _LANES) * _LANES), np.float32)


@summing_helper
def _load(rows: Singles, matrices: tuple, i: int) -> None:
    """After the row for `_combine` come those of U, D, V and N, and one that bars entries."""
    V, N, U, D = matrices
    for j in range(len(D)):
        rows[1, j], rows[2, j], rows[3, j], rows[4, j] = U[i, j], D[i, j], V[i, j], N[i, j]
    for j in range(rows.shape[1]):
        rows[5, j] = _NEVER if j == i or j >= len(D) else _ZERO


@summing_kernel
def choose(
    span: tuple,
    matrices: tuple,
    options: tuple,
    thresholds: Singles,
    rest: Singles,
    waits: Singles,
    settings: tuple,
    out: Singles,
) -> None:
    """Set out[e, i, s] to the sum of the best counts[s] entries of a V + b N + x U + y D.

    `options` holds the counts, a, b and the widths by s, and x and y by (e, i, s). An option whose
    result plus `rest` is a margin under the best of its side only gets an upper bound. One that is
    further under it `waits` for some steps, in which it is out of the running.
    """
    (counts, a, b, widths, x, y), (margin, drift, precision) = options, settings
    rows, tops = _padded(matrices[0].shape[1]), np.empty(2)
    for i in range(span[0], span[1]):
        _load(rows, matrices, i)
        tops[0] = tops[1] = -np.inf
        for s in range(len(counts)):
            scale, side, loaded = 1 / widths[s], min(s, 1), False
            for e in range(len(x) if counts[s] else 0):
                if waits[e, i, s] >= 1:
                    out[e, i, s] = _NEVER
                    continue
                if not loaded:
                    _combine(rows, a[s] * scale, b[s] * scale)
                floor = (tops[side] - margin - _PATIENCE * drift - rest[e, i, s]) * scale
                loaded = True
                value, thresholds[e, i, s] = _soft_top(
                    rows,
                    x[e, i, s] * scale,
                    y[e, i, s] * scale,
                    counts[s],
                    thresholds[e, i, s],
                    floor,
                    precision,
                )
                out[e, i, s] = value * widths[s]
                tops[side] = max(tops[side], out[e, i, s] + rest[e, i, s])
        for e in range(len(x)):
            for s in range(len(counts)):
                slack = tops[min(s, 1)] - margin - out[e, i, s] - rest[e, i, s]
                waiting = waits[e, i, s] >= 1
                waits[e, i, s] = waits[e, i, s] - 1 if waiting else min(slack / drift, _PATIENCE)


@summing_kernel
def differentiate(
    span: tuple,
    matrices: tuple,
    options: tuple,
    thresholds: Singles,
    chances: Singles,
    gradients: tuple,
    by_y: Singles,
) -> None:
    """Add the gradients by V, N and U of the results of `choose`, each times its chance."""
    (counts, a, b, widths, x, y), (by_V, by_N, by_U), n = options, gradients, len(matrices[0])
    rows, sums = _padded(n), _padded(n)
    for i in range(span[0], span[1]):
        _load(rows, matrices, i)
        for s in range(len(counts)):
            scale, loaded = 1 / widths[s], False
            for e in range(len(x) if counts[s] else 0):
                chance, weight, by_a, by_b = chances[e, i, s], x[e, i, s], a[s], b[s]
                if chance > _UNLIKELY:
                    if not loaded:
                        _combine(rows, by_a * scale, by_b * scale)
                    xs, ys = np.float32(weight * scale), np.float32(y[e, i, s] * scale)
                    offset, total, loaded = np.float32(0.5 - thresholds[e, i, s]), _ZERO, True
                    for j in range(rows.shape[1]):
                        share = chance * _share(
                            rows[0, j] + xs * rows[1, j] + ys * rows[2, j] + offset
                        )
                        sums[0, j] += share * by_a
                        sums[1, j] += share * by_b
                        sums[2, j] += share * weight
                        total += share * rows[2, j]
                    by_y[e, i, s] = total
        for j in range(n):
            by_V[i, j] += sums[0, j]
            by_N[i, j] += sums[1, j]
            by_U[i, j] += sums[2, j]
        for j in range(sums.shape[1]):
            sums[0, j] = sums[1, j] = sums[2, j] = _ZERO
