"""Small, awkward cases for the certificate, on each of the paths that large data takes."""

import math
from dataclasses import dataclass, replace

import certificate_oracle
import numpy as np
import oracle

from sklearn_silbound._certify.proof.family import Family
from sklearn_silbound._certify.proof.matrix import Rows
from sklearn_silbound._certify.tuning.relaxation import Relaxation, prepare_subject
from sklearn_silbound._certify.tuning.settings import Plan
from sklearn_silbound._core.clock import Deadline
from sklearn_silbound._core.distances import Distances, MatrixReader
from sklearn_silbound._core.engine.workers import get_workers
from sklearn_silbound._core.validation import Weights

WORKERS = get_workers(None).serial


@dataclass
class Case:
    """The diagonal of D is the distance between a row's copies."""

    D: np.ndarray
    weights: np.ndarray
    family: Family
    n_cells: int
    rank: int | None = None

    def __post_init__(self):
        n = len(self.D)
        self.repeats = self.weights.astype(int) if self.family.whole else np.ones(n, int)
        given = None if (self.weights == 1).all() else self.weights
        distances = replace(
            Distances.of(np.arange(n), MatrixReader(self.D * (1 - np.eye(n)), None)),
            weights=Weights(n, given, relative=not self.family.whole),
            to_copies=self.D.diagonal() * (self.repeats > 1),
        )
        plan = Plan(
            self.n_cells,
            self.rank,
            history=8,
            kept=16,
            side_by_side=2,
            refinement=3.0,
            spare_vectors=32,
        )
        self.subject = prepare_subject(Rows(distances, WORKERS, Deadline()), self.family, plan, 0)
        self.relaxation = Relaxation(self.subject, plan, np.array([self.family.total / 2]))

    def best_in(self, largest):
        """The best ASW in each interval of the largest size, even if a row's copies are parted."""
        family = self.family
        rows = np.arange(len(self.D)).repeat(self.repeats)
        D = self.D[np.ix_(rows, rows)] * (1 - np.eye(len(rows)))
        scores, sizes = certificate_oracle.all_scores(D, (self.weights / self.repeats)[rows])
        counts = (sizes > 0).sum(axis=1)
        allowed = (family.fewest <= counts) & (counts <= family.most)
        allowed &= ((sizes == 0) | (sizes >= family.min_size)).all(axis=1)
        tops = sizes.max(axis=1)[allowed, None]
        inside = (largest.lows <= tops) & (tops <= largest.highs)
        assert inside.any(axis=1).all()
        return np.where(inside, scores[allowed, None], -np.inf).max(axis=0, initial=-np.inf)

    def points(self, multipliers):
        cells = self.subject.summary.cells
        return certificate_oracle.Points(self.D, self.weights, self.repeats, cells, multipliers)


def draw_case(number, most_points=8):
    """The kinds of distances, of weights, of cells and of matrices take turns at their own pace."""
    rng = np.random.default_rng(number)
    n_points = int(rng.integers(5, most_points + 1))
    kind = ["plain", "counts", "relative"][number % 3]
    n = n_points - 2 if kind == "counts" else n_points
    D = oracle.awkward_distances(rng, n, number)
    weights = np.ones(n)
    min_size = float(rng.choice([1, 1, 2]))
    if kind == "counts":
        np.add.at(weights, rng.integers(n, size=2), 1)
        np.fill_diagonal(D, rng.choice([0, 0, D.mean()]))
    elif kind == "relative":
        weights = rng.lognormal(0, rng.choice([0.2, 2]), n)
        min_size = max(weights.min(), rng.choice([0, 0.15]) * weights.sum())

    total = math.fsum(weights)
    most = int(rng.integers(2, min(total // min_size, n_points - 1, 4) + 1))
    family = Family(total, int(rng.integers(2, most + 1)), most, min_size, kind != "relative")
    n_cells = [n, n, 3, 1][number % 4]
    rank = [None, n, None, n - 1, 2][number % 5]
    return rng, Case(D, weights, family, n_cells, rank)


def shaken(rng, variables, spread):
    parts = (part + spread * rng.normal(size=part.shape) for part in variables)
    return type(variables)(*(part.astype(np.float32) for part in parts))
