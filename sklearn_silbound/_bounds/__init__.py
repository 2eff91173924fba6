"""Ceilings from each point's own row of distances."""

from .ceilings import CeilingReducer, Ceilings, PointCeilings, compute_ceilings
from .joining import joining_ceilings

__all__ = ["CeilingReducer", "Ceilings", "PointCeilings", "compute_ceilings", "joining_ceilings"]
