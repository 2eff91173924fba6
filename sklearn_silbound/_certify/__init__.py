"""The tight ceiling: a Lagrangian relaxation in which all points must agree on one clustering."""

from .run import Certification, probe_clustering

__all__ = ["Certification", "probe_clustering"]
