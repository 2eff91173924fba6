"""What every layer may use: type aliases and the Numba options."""
