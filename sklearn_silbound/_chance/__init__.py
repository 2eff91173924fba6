"""What a way of clustering reaches on data of the same shape that has no clusters."""

from .procedures import Procedure, procedure_of
from .trials import Trials, run_trials, why_no_baseline

__all__ = ["Procedure", "Trials", "procedure_of", "run_trials", "why_no_baseline"]
