"""What every question shares: validation, distances, the engine, samples and the context."""
