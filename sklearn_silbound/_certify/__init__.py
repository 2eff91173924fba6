"""The certificate: the best clustering found, and a tight ceiling on all of its kind.

`best.py` searches from below. `proof/` turns any multipliers into a ceiling, `tuning/` looks for
multipliers that make it low, and `tighten.py` runs both until the ceiling meets the best found.
`run.py` shares the time between the two ends.
"""
