"""The proof: the ceiling that any given multipliers yield. It knows nothing of their tuning.

doc/certificate_proof.rst has the mathematics, in the same symbols.
"""
