"""Tuning: the smooth ceiling as a function of one flat vector, in single precision.

Its gradient is by how much the points and Z, choosing softly, break each fact about a clustering.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._core.engine.workers import Workers
from ..._core.types import Singles
from ..proof.family import Family
from .options import Options
from .smooth_points import SmoothPoints
from .smooth_spectrum import soft_largest, top_eigenpairs
from .variables import Variables

_SINGLE = np.float32
#: The eigenvectors that are tracked beyond one for each cluster.
_SPARE = 20
_ROWS = 384


class Start(NamedTuple):
    """Variables to go on from, with their top eigenvectors if those are known."""

    variables: Variables
    #: The size of the largest cluster that they were first guessed for.
    origin: int
    vectors: Singles | None = None


class Job(NamedTuple):
    #: The size of the largest cluster, or 0 for any.
    largest: int
    start: Start
    #: The width of the smoothing, in units of the ASW.
    heat: float
    steps: int
    #: The sizes of a good clustering, near which points will look for a loophole.
    natural: tuple[int, ...]


class Objective:
    """n times the ceiling for one size of the largest cluster, or with `largest` at 0 for any."""

    def __init__(self, D: Singles, family: Family, job: Job, workers: Workers) -> None:
        largest, start, heat = job.largest, job.start, job.heat
        self.D, self.family, self.largest = D.astype(_SINGLE), family, largest
        self.heat, self.workers, self.vectors, self.rounds = heat, workers, start.vectors, 6
        self.origin = start.origin
        options = Options(D, family, largest, job.natural)
        self.points = SmoothPoints(self.D, options, largest, heat, self._by_rows)
        # Convergence hangs on these scales. One of 0 holds its variables at 0.
        n, most, outside = family.n, family.most, family.n - largest
        typical = max(min(outside, largest or n, 1.5 * n / most), 3) / 3
        by_N = (largest > 0) / outside
        self.scales = Variables(
            1,
            by_N,
            typical / (10 if most > 2 else 1),
            2.5 * (most > 2),
            (1.2 if most > 2 else 2) * typical**0.5,
            by_N * (outside / 6) ** 0.5,
            (most > 2) * 15 / n**0.5,
        )
        self.shapes = [part.shape for part in start.variables]
        self.x = self._flat(start.variables, -1)

    def reached(self) -> Start:
        return Start(self._variables(self.x), self.origin, self.vectors)

    def _flat(self, variables: Variables, power: int) -> Singles:
        used = [(part, scale) for part, scale in zip(variables, self.scales, strict=True) if scale]
        flat, end = np.empty(sum(part.size for part, _ in used), _SINGLE), 0
        for part, scale in used:
            view, end = flat[end : end + part.size].reshape(part.shape), end + part.size
            np.multiply(part, _SINGLE(scale**power), out=view)
            if part.ndim == 2:
                np.fill_diagonal(view, 0)
        return flat

    def _variables(self, flat: Singles) -> Variables:
        parts, end = [], 0
        for shape, scale in zip(self.shapes, self.scales, strict=True):
            if scale:
                start, end = end, end + int(np.prod(shape))
                parts.append(flat[start:end].reshape(shape) * _SINGLE(scale))
            else:
                parts.append(np.zeros(shape, _SINGLE))
        return Variables(*parts)

    def _by_rows(self, task: Callable[..., Any], *arguments: Any) -> None:
        n = self.family.n
        spans = [(top, min(top + _ROWS, n)) for top in range(0, n, _ROWS)]
        self.workers.map(lambda _, span: task(span, *arguments), None, spans)

    def __call__(self, flat: Singles) -> tuple[float, Singles]:
        variables = self._variables(flat)
        U = variables.root**2
        points, gradient = self.points(variables, U)
        spectral, vectors, weighted = self._spectrum(variables, U)
        Z, images = weighted @ vectors.T, self.D @ weighted
        u = np.einsum("ij,ij->i", images, vectors)
        by_gamma, _, by_sigma, _, by_V, _, by_U = gradient
        by_gamma -= u
        by_sigma -= Z.diagonal()
        by_V -= Z
        if self.scales.root:
            by_U += np.matmul(images, vectors.T, out=Z)
            by_U -= u[:, None]
            by_U *= variables.root
            by_U *= 2
        return points + spectral, self._flat(gradient, 1)

    def _spectrum(self, variables: Variables, U: Singles) -> tuple[float, Singles, Singles]:
        """Return the term in Z, and two factors of the Z that reaches it."""
        D, (n, fewest, most, _) = self.D, self.family
        if self.largest:
            fewest, most = self.family.counts(self.largest)
        B = (variables.gamma + U.sum(axis=1))[:, None] * D
        B += variables.plain
        np.fill_diagonal(B, variables.sigma)
        if self.scales.root:
            self._by_rows(_subtract_product, B, U, D)
        M = B + B.T
        M *= -0.5
        if self.vectors is None:
            guess = np.random.default_rng(0).normal(size=(n, min(self.family.most + _SPARE, n - 1)))
            self.vectors = np.linalg.qr(guess - guess.mean(axis=0))[0].astype(_SINGLE)
        values, self.vectors = top_eigenpairs(M, self.vectors, self.rounds)
        self.rounds, heat = 1, self.heat * min(n / most, 4 * (n - self.largest)) / 2
        total, shares = soft_largest(np.append(values, np.zeros(most - fewest)), most - 1, heat)
        vectors = np.column_stack([np.full(n, n**-0.5, _SINGLE), self.vectors])
        weighted = vectors * np.append(1, shares[: len(values)]).astype(_SINGLE)
        return total + M.sum(axis=1).sum(dtype=float) / n, vectors, weighted


def _subtract_product(span: tuple[int, int], B: Singles, U: Singles, D: Singles) -> None:
    B[slice(*span)] -= U[:, slice(*span)].T @ D
