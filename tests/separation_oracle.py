"""A prism and its test from the definitions, point by point. It shares no code with the package."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import binom


def squares_to_centres(X, labels, weights):
    """Return the squared distances from points to centres, and between centres, from all pairs."""
    squares = cdist(X, X, "sqeuclidean")
    clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]

    def mean_square(rows, columns):
        pair_weights = np.outer(weights[rows], weights[columns]) * (rows[:, None] != columns)
        return np.average(squares[np.ix_(rows, columns)], weights=pair_weights)

    within = np.array([mean_square(rows, rows) for rows in clusters])
    to_members = [[mean_square(np.array([i]), rows) for rows in clusters] for i in range(len(X))]
    between = [[mean_square(rows, columns) for columns in clusters] for rows in clusters]
    return to_members - within / 2, between - within / 2 - within[:, None] / 2


def prism(X, labels, weights, a, b):
    """Return each point's position on the line from a to b, and whether it is in the prism."""
    to_centres, between = squares_to_centres(X, labels, weights)
    length = between[a, b]

    def position(squares):
        return (squares[a] - squares[b] + length) / (2 * length)

    faces = [
        c for c in range(len(between)) if c not in (a, b) and -0.5 < position(between[c]) < 1.5
    ]
    faces = [c for c in faces if between[c, a] - position(between[c]) ** 2 * length > 1e-6 * length]
    positions = np.array([position(squares) for squares in to_centres])
    inside = []
    for t, squares in zip(positions, to_centres, strict=True):
        from_line = squares[a] - t**2 * length
        from_walls = [squares[c] - (t - position(between[c])) ** 2 * length for c in faces]
        inside.append(from_line <= min(from_walls, default=np.inf))
    return positions, np.array(inside)


def valley_test(positions, first_peak, valley, second_peak):
    """Return the p-value and the ratio of a valley, for windows given by their ends."""

    def count(window):
        return sum(window[0] <= t < window[1] for t in positions)

    p_values = []
    ratios = []
    for peak in first_peak, second_peak:
        share = np.ptp(valley) / (np.ptp(valley) + np.ptp(peak))
        p_values.append(binom.cdf(count(valley), count(valley) + count(peak), share))
        ratios.append(count(valley) / np.ptp(valley) / (count(peak) / np.ptp(peak)))
    return max(p_values), max(ratios)
