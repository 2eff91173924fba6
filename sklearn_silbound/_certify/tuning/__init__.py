"""The tuning: a search for multipliers that make the proof's ceiling low.

The ceiling is a sum of maxima, and so a convex function of the multipliers with many kinks. Tuning
rounds each maximum off by a temperature, and runs L-BFGS on that smooth ceiling while the
temperature falls (Nesterov, Mathematical Programming 103, 2005). The gradient is the amount by
which the points, choosing softly, break each fact about a clustering.

A step takes time linear in the number of rows, for two reasons. The rows are cut into cells of near
neighbours, and a point has one multiplier for each cell, not for each other point. And the
distances enter the eigenvalues through a matrix of low rank. On small data each row is a cell of
its own and the matrix is whole, with the same code.

Each size of the largest cluster has its own ceiling, and the highest of them counts. A round tunes
the sizes whose ceilings are highest, and proves the result for them and their neighbours.

=================== ============================================================================
Module              Job
=================== ============================================================================
`settings`          every number that steers the tuning, and what fits into the memory
`relaxation`        what the tunings of all sizes share: the cells and the matrix of low rank
`variables`         the multipliers as L-BFGS sees them
`mates`, `points`   the worth of the best mates, and the smooth sum of the points' terms
`spectrum`          the smooth sum of eigenvalues
`objective`         both together, for one size of the largest cluster
`lbfgs`             the descent
`hints`             the thresholds and eigenvectors that the proof is given
`branching`         which sizes to tune next, and from where
=================== ============================================================================

Nothing here can make a ceiling wrong, so all of it works in single precision.
"""
