"""The parts of the tuning. A fault here makes no ceiling wrong, but many loose."""

import numpy as np
import oracle
import pytest
from certificate_cases import WORKERS, Case, shaken

from sklearn_silbound._certify.proof.family import Family
from sklearn_silbound._certify.tuning.lbfgs import Descent
from sklearn_silbound._certify.tuning.objective import Objective
from sklearn_silbound._certify.tuning.relaxation import Job, Start
from sklearn_silbound._certify.tuning.settings import SETTINGS
from sklearn_silbound._certify.tuning.variables import ANY_SIZE, first_variables


@pytest.mark.parametrize(("most", "share"), [(2, 0.6), (4, 0.45), (4, 0.8), (4, ANY_SIZE)])
@pytest.mark.parametrize(("n_cells", "rank", "heaviest"), [(15, None, 1), (4, 6, 3)])
def test_gradients_match_finite_differences(most, share, n_cells, rank, heaviest, rng, monkeypatch):
    monkeypatch.setattr(SETTINGS, "precision", 1e-4)
    weights = rng.integers(1, heaviest + 1, 15).astype(float)
    family = Family(weights.sum(), 2, most, 1.0)
    case = Case(oracle.awkward_distances(rng, 15, 2), weights, family, n_cells, rank)
    largest = float(round(share * family.total))
    guess = first_variables(case.subject, largest)
    variables = shaken(rng, guess, 0.05)
    if most == 2:
        variables = variables._replace(root_U=guess.root_U, curves=guess.curves)
    if largest == ANY_SIZE:
        variables = variables._replace(omega=guess.omega, F=guess.F)
    objective = Objective(case.relaxation, Job(largest, Start(variables), 0.1, 0), WORKERS)
    gradient = objective(objective.x)[1]

    length = 1 / 200
    for name, span in objective.packing.spans.items():
        for values in (gradient[span], rng.normal(size=span.stop - span.start)):
            direction = np.zeros_like(gradient)
            direction[span] = values / np.linalg.norm(values)
            ahead = objective(objective.x + length * direction)[0]
            behind = objective(objective.x - length * direction)[0]
            slope = (ahead - behind) / (2 * length)
            assert slope == pytest.approx(gradient @ direction, rel=0.02, abs=0.004), name


def test_lbfgs_solves_what_steepest_descent_cannot():
    curvatures = np.geomspace(1, 1000, 50, dtype=np.float32)

    def bowl(x):
        return float(curvatures @ x**2) / 2, curvatures * x

    descent = Descent(bowl, np.ones(50, np.float32), history=8)
    for _ in range(200):
        descent.step()
    assert np.abs(descent.x).max() < 1e-2
