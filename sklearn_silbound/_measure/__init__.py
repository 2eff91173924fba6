"""Silhouettes and ceilings together."""
