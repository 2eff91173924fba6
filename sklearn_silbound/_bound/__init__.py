"""Ceilings on the silhouette."""

from .ceilings import Ceilings, Request, compute_ceilings
from .functions import silhouette_bound, silhouette_bound_samples
from .joining import joining_ceilings

__all__ = [
    "Ceilings",
    "Request",
    "compute_ceilings",
    "joining_ceilings",
    "silhouette_bound",
    "silhouette_bound_samples",
]
