"""What a way of clustering reaches on data of the same shape that has no clusters."""

from .baseline import Baseline
from .procedures import Procedure, procedure_of
from .trials import Trials, run_trials, why_no_baseline

__all__ = ["Baseline", "Procedure", "Trials", "procedure_of", "run_trials", "why_no_baseline"]
