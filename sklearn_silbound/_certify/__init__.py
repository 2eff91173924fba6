"""The certificate: the best clustering found, and a tight ceiling on all of its kind.

`proof/` turns any multipliers into a ceiling, and `tuning/` looks for multipliers that make it low.
`run.py` searches from below, and then runs both until the ceiling meets the best found.
"""
