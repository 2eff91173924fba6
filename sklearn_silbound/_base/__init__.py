"""What every layer may use: type aliases, Numba options, thread limits and stopping."""
