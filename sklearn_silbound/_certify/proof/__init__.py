"""The proof: the ceiling that any given multipliers yield. It knows nothing of their tuning."""
