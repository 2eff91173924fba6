"""The ceilings of the certificate, against exhaustive partitions and a slow oracle.

SILBOUND_CASES=3000 runs many more cases than the default.
"""

import os
from itertools import product

import certificate_oracle
import numpy as np
import oracle
import pytest

from sklearn_silbound._certify.proof.ceiling import prove
from sklearn_silbound._certify.proof.family import Family
from sklearn_silbound._certify.proof.point_terms import Grid, point_terms
from sklearn_silbound._certify.tuning.branching import Branching
from sklearn_silbound._certify.tuning.objective import Job, Objective, Start
from sklearn_silbound._certify.tuning.variables import Variables, first_variables, multipliers_of
from sklearn_silbound._core.budget import Budget
from sklearn_silbound._core.engine.workers import get_workers

CASES = int(os.environ.get("SILBOUND_CASES", "42"))
WORKERS = get_workers(1)


def draw_family(rng, n):
    least = int(rng.choice([1, 1, 2, 3]).clip(1, n // 2))
    most = int(rng.integers(2, min(n // least, n - 1, 5) + 1))
    return Family(n, int(rng.integers(2, most + 1)), most, least)


def draw_case(case):
    rng = np.random.default_rng(case)
    n = 10 if case % 100 == 41 else int(rng.integers(4, 10))
    return rng, oracle.awkward_distances(rng, n, case), draw_family(rng, n)


def best_by_largest(D, family):
    scores, sizes = oracle.all_scores(D)
    counts, largest = (sizes > 0).sum(axis=1), sizes.max(axis=1)
    allowed = (family.fewest <= counts) & (counts <= family.most)
    allowed &= ((sizes == 0) | (sizes >= family.min_size)).all(axis=1)
    np.testing.assert_array_equal(np.unique(largest[allowed]), family.largest_sizes())
    return np.array([scores[allowed & (largest == size)].max() for size in family.largest_sizes()])


def shaken(rng, variables, spread):
    return Variables(*(part + spread * rng.normal(size=part.shape) for part in variables))


def test_the_family_knows_its_sizes():
    for n, least, fewest, most in product(range(3, 14), (1, 2, 3), (2, 3, 4), (2, 3, 4, 6)):
        family = Family(n, fewest, most, least)
        for largest in family.largest_sizes():
            lists = certificate_oracle.size_lists(n, fewest, most, least, largest)
            others, counts = [k for sizes in lists for k in sizes[1:]], list(map(len, lists))
            assert family.other_sizes(largest) == (min(others), max(others))
            assert family.counts(largest) == (min(counts), max(counts))


@pytest.mark.parametrize("case", range(CASES))
def test_no_partition_beats_tuned_or_shaken_multipliers(case):
    rng, D, family = draw_case(case)
    best, largest = best_by_largest(D, family), family.largest_sizes()
    branching = Branching(D.copy(), family, 1, (2,), WORKERS)
    for _ in range(3 + len(largest)):
        if branching.has_stalled:
            break
        branching.advance(-1, Budget())
        assert (branching.ceilings >= best).all()
    for job, spread in product(branching.following.values(), (1e-3, 0.1)):
        variables = shaken(rng, job.start.variables, spread)
        multipliers = multipliers_of(variables, branching.D, family, largest)
        assert (prove(branching.D, family, largest, multipliers, WORKERS) >= best).all()


@pytest.mark.parametrize("case", range(CASES))
def test_no_partition_beats_any_multipliers_on_any_grid(case):
    rng, D, family = draw_case(case)
    best, largest, n = best_by_largest(D, family), family.largest_sizes(), family.n
    D /= D.max() or 1
    multipliers = multipliers_of(first_variables(family, n // 2), D, family, largest)
    for spread in (0, 1e-3, 0.03, 1, 1e12):
        sizes = np.unique([2, rng.integers(2, n), n - 1])
        grids = [Grid(sizes, *rng.normal(size=(2, n, len(sizes), 3)) * spread) for _ in range(2)]
        wild = type(multipliers)(*rng.normal(size=(3, n, n)) * spread, *grids)
        assert (prove(D, family, largest, wild, WORKERS) >= best).all()


@pytest.mark.parametrize("size", [1e15, 1e17, 1e19])
def test_the_allowance_covers_multipliers_that_drown_the_silhouettes(size, rng):
    """A constant in V adds as much to the points' terms as it takes from the term in Z."""
    family = Family(6, 2, 2, 1)
    D, largest = oracle.D / oracle.D.max(), family.largest_sizes()
    best = best_by_largest(D, family)
    multipliers = multipliers_of(first_variables(family, 3), D, family, largest)
    for constant in size * rng.normal(size=10):
        drowned = multipliers._replace(V=multipliers.V + constant)
        assert (prove(D, family, largest, drowned, WORKERS) >= best).all()


def test_duplicates_do_not_beat_it_at_the_corner():
    D, family = oracle.euclidean([[0], [0], [1], [1], [20], [20]]), Family(6, 3, 3, 2)
    branching = Branching(D, family, 2, (2,), WORKERS)
    for _ in range(9):
        branching.advance(-1, Budget())
    assert branching.bound >= 1
    # However dear delta is, a point with a twin can have a silhouette of 1 for next to nothing.
    zeros, grid = np.zeros((6, 6)), Grid(np.array([2]), np.zeros((6, 1, 2)), np.zeros((6, 1, 2)))
    terms = point_terms(np.arange(6), D, zeros, 0.01 * (D > 0), zeros, grid)
    np.testing.assert_allclose(terms, 1)


def test_multipliers_that_are_not_numbers_prove_nothing():
    family = Family(6, 2, 3, 1)
    largest = family.largest_sizes()
    for name, bad in product(Variables._fields, (np.nan, np.inf)):
        variables = first_variables(family, 3)
        variables = variables._replace(**{name: getattr(variables, name) + bad})
        with np.errstate(invalid="ignore"):
            multipliers = multipliers_of(variables, oracle.D, family, largest)
        assert (prove(oracle.D, family, largest, multipliers, WORKERS) == np.inf).all()


@pytest.mark.parametrize("case", range(8))
def test_the_oracle_gives_the_same_value(case):
    rng = np.random.default_rng(case)
    D, family = oracle.awkward_distances(rng, 7, case % 3), draw_family(rng, 7)
    largest = rng.choice(family.largest_sizes(), 1)
    variables = shaken(rng, first_variables(family, largest[0]), 0.1)
    sizes, knots = np.array([2, 4, 6]), np.linspace(0, 1, 4) * D.max(axis=1)[:, None, None]
    grids = [Grid(sizes, knots.repeat(3, axis=1), rng.normal(size=(7, 3, 4))) for _ in range(2)]
    multipliers = multipliers_of(variables, D, family, largest)._replace(
        inside=grids[0], outside=grids[1]
    )
    expected = certificate_oracle.ceiling(D, *family[1:], largest[0], multipliers)
    assert 0 < prove(D, family, largest, multipliers, WORKERS)[0] - expected < 1e-8


@pytest.mark.parametrize(("most", "largest"), [(2, 9), (4, 7), (4, 12), (4, 0)])
def test_gradients_match_finite_differences(most, largest, rng):
    D, family = oracle.awkward_distances(rng, 15, 2), Family(15, 2, most, 1)
    start = Start(shaken(rng, first_variables(family, largest), 0.05), largest)
    objective = Objective(D / D.mean(), family, Job(largest, start, 0.1, 0, (3,)), WORKERS)
    objective.points.precision, objective.points.drift = 1e-5, np.inf
    gradient = objective(objective.x)[1]
    for name, scale in objective.scales._asdict().items():
        if scale:  # Along the gradient of each kind of variable, and along a random direction.
            ones = {
                other: getattr(start.variables, other) * 0 + (other == name)
                for other in Variables._fields
            }
            mask = objective._flat(Variables(**ones), 0)
            for direction in (gradient * mask, rng.normal(size=len(mask)).astype("f4") * mask):
                step = direction / np.linalg.norm(direction) / 300
                rise = objective(objective.x + step)[0] - objective(objective.x - step)[0]
                assert rise * 150 == pytest.approx(gradient @ step * 300, rel=0.02, abs=0.004), name
