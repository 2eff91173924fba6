"""The ceilings of the certificate, against exhaustive partitions and brute force.

SILBOUND_CASES=3000 runs many more cases than the default.
"""

import os
from itertools import product

import certificate_oracle
import numpy as np
import oracle
import pytest
from certificate_cases import WORKERS, Case, draw_case, shaken
from scipy.spatial.distance import cdist

from sklearn_silbound._certify.proof import matrix
from sklearn_silbound._certify.proof.ceiling import _both_sides, _pairs_of, prove
from sklearn_silbound._certify.proof.family import Family, Grid, Intervals, Multipliers
from sklearn_silbound._certify.proof.point_terms import INSIDE, OUTSIDE, point_terms
from sklearn_silbound._certify.proof.spectral import largest_eigenvalues, spectral_terms
from sklearn_silbound._certify.tuning.branching import Branching, prove_job
from sklearn_silbound._certify.tuning.hints import HintMaker
from sklearn_silbound._certify.tuning.relaxation import Job, Start
from sklearn_silbound._certify.tuning.settings import SETTINGS
from sklearn_silbound._certify.tuning.spectrum import improve_eigenpairs, orthonormal
from sklearn_silbound._certify.tuning.variables import first_variables
from sklearn_silbound._core.clock import Deadline
from sklearn_silbound._core.context import make_context

CASES = int(os.environ.get("SILBOUND_CASES", "30"))


def guessed(case, rng, spread, largest):
    """Return multipliers near the first guess, and the hints that suit them."""
    size = case.family.largest_range()[0]
    variables = shaken(rng, first_variables(case.subject, size), spread)
    job = Job(size, Start(variables), temperature=1e-3, steps=0)
    hints = HintMaker(case.relaxation, job, WORKERS).hints_for(largest)
    return Multipliers(*(part.astype(float) for part in variables.multipliers())), hints


def six_points(D=oracle.D, most=2):
    return Case(D, np.ones(6), Family(6.0, 2, most, 1.0), n_cells=6)


def test_the_family_knows_its_sizes():
    for n, least, fewest, most in product(range(4, 14), (1, 2, 3), (2, 3, 4), (2, 3, 4, 6)):
        if fewest > most or most * least > n or most == n:
            continue
        family = Family(n, fewest, most, least)
        lists = {
            L: certificate_oracle.size_lists(n, fewest, most, least, L) for L in range(least, n)
        }
        leaves = family.largest_sizes(99)
        assert leaves.lows.tolist() == [L for L in lists if lists[L]]
        for L, *found in zip(
            leaves.lows, *family.other_sizes(leaves), *family.counts(leaves), strict=True
        ):
            others = [size for sizes in lists[L] for size in sizes[1:]]
            counts = [len(sizes) for sizes in lists[L]]
            assert found == [min(others), max(others), min(counts), max(counts)]


@pytest.mark.parametrize("number", range(CASES))
def test_no_partition_beats_tuned_or_shaken_multipliers(number, monkeypatch):
    monkeypatch.setattr(SETTINGS, "most_steps", 30)
    monkeypatch.setattr(SETTINGS, "root_rounds", 1)
    if number // 2 % 2:  # Intervals of several sizes, and few tangents.
        for name, value in {"leaves": 4, "intervals": 2, "entries": 1, "least_tangents": 3}.items():
            monkeypatch.setattr(SETTINGS, name, value)
    rng, case = draw_case(number)
    branching = Branching(case.relaxation, 1, WORKERS)
    best = case.best_in(branching.leaves)
    for _ in range(5):
        if branching.has_stalled:
            break
        branching.advance(max(best.max(), 0) - 0.01, Deadline())
        assert (branching.ceilings >= best).all()
        if branching.bound < 0:
            break
    assert np.isfinite(branching.ceilings).all()

    for job, spread in product(list(branching.following.values())[:2], (1e-3, 0.1)):
        start = job.start._replace(variables=shaken(rng, job.start.variables, spread))
        ceilings = prove_job(case.relaxation, job._replace(start=start), branching.leaves, WORKERS)
        assert (ceilings >= best).all()


@pytest.mark.parametrize("number", range(2 * CASES))
def test_no_partition_beats_any_multipliers_with_any_hints(number):
    rng, case = draw_case(number)
    largest = case.family.largest_sizes(rng.choice([2, 3, 99]))
    best = case.best_in(largest)
    multipliers, hints = guessed(case, rng, 0, largest)
    for spread in (0, 1e-3, 0.03, 1, 1e12):

        def wild(like, spread=spread):
            return spread * rng.normal(size=np.shape(like))

        def wild_grid(grid):
            return grid._replace(**{name: wild(getattr(grid, name)) for name in grid._fields[2:]})

        wild_hints = hints._replace(
            inside=wild_grid(hints.inside),
            outside=wild_grid(hints.outside),
            other_thresholds=wild(hints.other_thresholds),
            level=wild(0),
            excess=wild(hints.excess),
        )
        wild_multipliers = Multipliers(*map(wild, multipliers))
        assert (prove(case.subject, wild_multipliers, wild_hints, WORKERS) >= best).all()


@pytest.mark.parametrize("number", range(CASES))
def test_an_interval_bounds_every_choice_of_mates_inside_it(number, monkeypatch):
    monkeypatch.setattr(SETTINGS, "grid_spacing", [0.01, 99][number // 2 % 2])
    monkeypatch.setattr(SETTINGS, "grid_knots", [1, 12][number // 4 % 2])
    rng, case = draw_case(number, most_points=7)
    family, summary, _ = case.subject
    sizes = family.cut(family.min_size, family.total - family.min_size, rng.choice([2, 3, 40]))
    variables = shaken(rng, first_variables(case.subject, 0), rng.choice([0.03, 0.5]))
    maker = HintMaker(case.relaxation, Job(0, Start(variables), 1e-3, 0), WORKERS)
    multipliers = Multipliers(*(part.astype(float) for part in variables.multipliers()))
    points = case.points(multipliers)
    for side, sign in enumerate([INSIDE, OUTSIDE]):
        terms = point_terms(
            summary, family, slice(None), multipliers, maker._grid(side, sizes), sign
        )
        for i in rng.choice(len(points.rows), 2):
            for size, term in points.terms_by_size(i, sign, family.min_size):
                holds = (sizes.lows <= size) & (size <= sizes.highs)
                assert (terms[points.rows[i], holds] >= term).all()


def terms_of(case, multipliers, grid):
    return point_terms(case.subject.summary, case.family, slice(None), multipliers, grid, INSIDE)


def test_an_interval_bounds_every_size_inside_it(rng):
    """Thresholds that change fast make the term bulge between the ends."""
    case = Case(oracle.D, np.full(6, 10.0), Family(60.0, 2, 3, 5.0), n_cells=3)
    multipliers, _ = guessed(case, rng, 0.1, case.family.largest_sizes(9))
    ends = np.array([5.0, 40.0])
    knots = np.linspace(0, 3, 4) * np.ones((6, 1))
    for _ in range(20):
        thresholds = rng.normal(size=(6, 2, 1)) * [100, 100, 100, 100]
        grid = Grid(Intervals(ends[:1], ends[1:]), ends, knots, 0 * thresholds, thresholds)
        each = grid._replace(intervals=case.family.cut(5, 40, 99))
        whole = terms_of(case, multipliers, grid)[:, 0]
        assert (whole >= terms_of(case, multipliers, each).max(axis=1) - 1e-9).all()


def test_two_knots_bound_every_delta_between_them(rng):
    """No mate reaches these thresholds, so more knots only follow the same function closer."""
    case = six_points(oracle.euclidean(rng.normal(size=(6, 3))), most=3)
    multipliers, _ = guessed(case, rng, 0, case.family.largest_sizes(9))
    sizes = np.array([2.0, 2.0])
    farthest = case.subject.summary.farthest[:, None]

    def terms(slopes, count):
        parts = np.linspace(0, 1, count)
        between = (slopes[:, :1] + np.diff(slopes) * parts)[:, None].repeat(2, axis=1)
        grid = Grid(Intervals(sizes, sizes), sizes, farthest * parts, between, 0 * between + 999)
        # U draws the best delta away from the ends.
        return terms_of(case, multipliers._replace(U=multipliers.U + pull), grid)

    for _ in range(60):
        slopes = 30 * rng.normal(size=(6, 2))
        pull = rng.uniform(0, 9)
        assert (terms(slopes, 2) >= terms(slopes, 200) - 1e-3).all()


def test_a_point_outside_gets_the_best_of_the_other_points(rng):
    case = Case(oracle.euclidean(rng.normal(size=(7, 2))), np.ones(7), Family(7.0, 3, 3, 2.0), 1)
    largest = case.family.largest_sizes(9)
    assert largest.lows.tolist() == [3]
    guess = first_variables(case.subject, 3.0)
    start = Start(guess._replace(omega=guess.omega + 20))
    hints = HintMaker(case.relaxation, Job(3.0, start, 1e-3, 0), WORKERS).hints_for(largest)
    multipliers = Multipliers(*(part.astype(float) for part in start.variables.multipliers()))
    pairs = _pairs_of(case.family, hints)
    without = _both_sides(case.subject, multipliers, hints, pairs, slice(None))[1, 0]
    points = case.points(multipliers)
    for i in range(7):
        own = max(term for size, term in points.terms_by_size(i, OUTSIDE, 2) if size == 2)
        assert without[i] >= own - np.sort(np.delete(points.N[i], i))[:2].sum() / 7


@pytest.mark.parametrize("number", range(CASES))
def test_the_term_in_z_against_a_dense_solver(number):
    rng, case = draw_case(number)
    family, summary, matrix = case.subject
    multipliers, hints = guessed(case, rng, 0.3, family.largest_sizes(9))
    points = case.points(multipliers)
    expected = [points.term_in_z(count) for count in range(1, family.most + 1)]
    surplus = spectral_terms(summary, matrix, family, multipliers, hints) - expected
    assert (surplus >= 0).all()
    if case.rank is None:
        assert (surplus < 1e-8).all()


@pytest.mark.parametrize("rounds", [0, 1, 2, 40])
@pytest.mark.parametrize("seed", range(4))
def test_the_eigenvalue_bound_holds_wherever_the_iteration_stops(rounds, seed):
    rng = np.random.default_rng(seed)
    diagonal = rng.normal(size=150) * [0, 0.01, 0.1, 9][seed]
    left, right = rng.normal(size=(2, 150, 8)) / 9
    M = np.diag(diagonal) + (left @ right.T + right @ left.T) / 2
    true_sums = np.linalg.eigvalsh(M)[::-1][:4].cumsum()

    no_constant = np.zeros((150, 1), np.float32)
    vectors = orthonormal(rng.normal(size=(150, 6)).astype(np.float32), no_constant)
    values = np.zeros(6)
    for _ in range(rounds):
        values, vectors = improve_eigenpairs(M.__matmul__, no_constant, vectors)
    excess = vectors[:, -4:] * np.sqrt(values[-4:] - values[-4])
    sums = largest_eigenvalues(diagonal, left, right, values[-4], excess, 4, 1e-13).cumsum()
    assert (sums >= true_sums).all()
    if rounds == 40 and diagonal.max() < values[-4]:
        np.testing.assert_allclose(sums, true_sums, atol=1e-4)


@pytest.mark.parametrize("rank", [1, 10, 40, 120])
def test_the_error_of_a_low_rank_matrix_is_bounded_closely(rank, rng):
    D = oracle.euclidean(rng.normal(size=(120, 5))) * rng.uniform(1, 1.1, (120, 120))
    np.fill_diagonal(D, 0)
    weights = rng.integers(1, 4, 120).astype(float)
    family = Family(weights.sum(), 2, 2, 1.0)
    whole = Case(D, weights, family, n_cells=4).subject.matrix.left
    left, right, error = Case(D, weights, family, n_cells=4, rank=rank).subject.matrix
    norm = np.linalg.norm(whole - left @ right.T, 2)
    assert norm <= error < 2.2 * norm + 1e-6


@pytest.mark.parametrize("transposed", [False, True])
def test_products_in_tiles_are_those_of_the_weighted_matrix(transposed, rng, monkeypatch):
    monkeypatch.setattr(matrix, "_TILE_SIDE", 7)
    X = rng.random((30, 9)) < 0.5
    weights = rng.integers(1, 4, 30)
    D = cdist(X, X, "russellrao")  # It keeps a point apart from its copies.
    np.fill_diagonal(D, D.diagonal() * (weights - 1) / weights)
    roots = np.sqrt(weights / weights.sum())
    expected = roots[:, None] * D / (D @ roots**2)[:, None] * roots
    distances = make_context(X, metric="russellrao", sample_weight=weights).distances
    found = matrix.Rows(distances, WORKERS, Deadline()).times(np.eye(30), transposed)
    np.testing.assert_allclose(found, expected.T if transposed else expected, rtol=1e-13)


@pytest.mark.parametrize("size", [1e15, 1e17, 1e19])
def test_the_allowance_covers_multipliers_that_drown_the_silhouettes(size, rng):
    """A constant in V adds as much to the points' terms as it takes from the term in Z."""
    case = six_points()
    largest = case.family.largest_sizes(9)
    best = case.best_in(largest)
    multipliers, hints = guessed(case, rng, 0, largest)
    for constant in size * rng.normal(size=10):
        grids = [
            grid._replace(thresholds=grid.thresholds + (6 * constant / grid.sizes)[:, None])
            for grid in hints[:2]
        ]
        drowned = multipliers._replace(P=multipliers.P + constant)
        shifted = hints._replace(inside=grids[0], outside=grids[1])
        assert (prove(case.subject, drowned, shifted, WORKERS) >= best).all()
        plain = terms_of(case, multipliers, hints.inside)
        assert (terms_of(case, drowned, shifted.inside) - constant >= plain).all()


@pytest.mark.parametrize("tiny", [0, 5e-324, 1e-323, 1e-310, 1e-170, 1e-101])
@pytest.mark.parametrize("others", [1, 1e-322])
def test_near_duplicates_do_not_beat_it_at_the_corner(tiny, others, rng):
    """However dear delta is, a point with a twin has a silhouette near 1 for next to nothing."""
    D = np.full((6, 6), float(others))
    D[0, 1] = tiny
    D[0, 2:4] = max(2 * tiny, 5e-324)
    np.fill_diagonal(D, 0)
    case = Case(D, np.ones(6), Family(6.0, 3, 3, 2.0), n_cells=6)
    multipliers, hints = guessed(case, rng, 0, case.family.largest_sizes(9))
    only_U = Multipliers(*(0 * part for part in multipliers))._replace(U=np.eye(6)[[2] * 6] * 0.06)
    grid = hints.inside
    grid = grid._replace(slopes=0 * grid.slopes, thresholds=0 * grid.thresholds)
    terms = point_terms(case.subject.summary, case.family, slice(None), only_U, grid, INSIDE)
    a, b = D[0, 1], D[0, 2]
    assert terms[0, 0] >= (b - a) / b - 0.01 * (b / D[0].max()) * 6


def test_numbers_that_are_not_finite_never_lower_a_ceiling(rng):
    case = six_points(most=3)
    largest = case.family.largest_sizes(9)
    best = case.best_in(largest)
    multipliers, hints = guessed(case, rng, 0, largest)
    for name, bad in product(Multipliers._fields, (np.nan, np.inf, -1e200)):
        broken = multipliers._replace(**{name: getattr(multipliers, name) + bad})
        assert (prove(case.subject, broken, hints, WORKERS) == np.inf).all()
    for name, bad in product(("knots", "slopes", "thresholds"), (np.nan, np.inf, -1e200)):
        grid = hints.outside._replace(**{name: getattr(hints.outside, name).astype(float) + bad})
        ceilings = prove(case.subject, multipliers, hints._replace(outside=grid), WORKERS)
        assert (ceilings >= best).all()


def test_hints_that_leave_sizes_out_are_refused(rng):
    case = six_points(most=3)
    multipliers, hints = guessed(case, rng, 0, case.family.largest_sizes(9))
    gap = hints.outside._replace(intervals=Intervals(np.array([1.0, 3]), np.array([1.0, 3])))
    with pytest.raises(RuntimeError, match="do not cover"):
        prove(case.subject, multipliers, hints._replace(outside=gap), WORKERS)
    short = hints.inside._replace(sizes=hints.inside.sizes + 1)
    with pytest.raises(RuntimeError, match="does not lie between"):
        prove(case.subject, multipliers, hints._replace(inside=short), WORKERS)
