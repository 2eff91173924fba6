"""The tuning: a search for multipliers that make the ceiling low. It cannot make it wrong."""
