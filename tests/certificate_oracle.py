"""The terms of the certificate's proof, by brute force on single points, without the package."""

from itertools import combinations

import numpy as np
import oracle
from scipy.linalg import null_space


def size_lists(n, fewest, most, least, largest):
    """Every list of cluster sizes, falling, that starts with `largest`."""
    lists, done = [[largest]], []
    while lists:
        done += [sizes for sizes in lists if sum(sizes) == n and fewest <= len(sizes) <= most]
        lists = [[*s, k] for s in lists for k in range(least, min(s[-1], n - sum(s)) + 1)]
    return done


def all_scores(D, weights):
    """The ASW of every partition of weighted points, and its clusters' weights, padded with 0."""
    member = np.array(oracle.partitions(len(D)))[:, :, None] == np.arange(len(D) - 1)
    weighted = member * weights[:, None]
    sizes = weighted.sum(axis=1)
    sums = D @ weighted
    mates = np.einsum("pic,pjc,ij->pi", member, weighted, 1 - np.eye(len(D)), optimize=True)
    a = (member * sums).sum(axis=2) / np.where(mates > 0, mates, 1)
    is_other = ~member & (sizes[:, None] > 0)
    b = np.where(is_other, sums / np.where(sizes > 0, sizes, 1)[:, None], np.inf).min(axis=2)
    top = np.maximum(a, b)
    widths = np.divide(b - a, top, out=np.zeros_like(a), where=(top > 0) & (mates > 0))
    return widths @ weights / weights.sum(), sizes


class Points:
    """The distances and the multipliers of all pairs, with each row written out `repeats` times."""

    def __init__(self, D, weights, repeats, cells, multipliers):
        self.rows = rows = np.arange(len(D)).repeat(repeats)
        self.weights = (weights / repeats)[rows]
        self.shares = self.weights / self.weights.sum()
        D = D[np.ix_(rows, rows)] * (1 - np.eye(len(rows)))
        means = D @ self.shares
        self.D = D / np.where(means > 0, means, 1)[:, None]

        gamma, sigma, omega, P, U, F = (np.asarray(part, float)[rows] for part in multipliers)
        columns = cells[rows]
        self.V = gamma[:, None] * self.D + P[:, columns] + np.diag(sigma / self.shares)
        self.U = U[:, columns]
        self.N = omega[:, None] * self.D + F[:, columns]

    def term_in_z(self, count):
        roots = np.sqrt(self.shares)
        penalties = self.U @ self.shares
        B = self.V + penalties[:, None] * self.D - (self.U.T * self.shares) @ self.D
        M = -roots[:, None] * (B + B.T) / 2 * roots
        basis = null_space(roots[None])
        values = np.linalg.eigvalsh(basis.T @ M @ basis)[::-1]
        return roots @ M @ roots + values[: count - 1].sum()

    def terms_by_size(self, i, sign, min_size):
        """Yield the size and the best term of point i, for each set of mates."""
        others = np.delete(np.arange(len(self.D)), i)
        D = self.D[i]
        for count in range(len(others)):
            for mates in map(list, combinations(others, count)):
                rest = np.setdiff1d(others, mates)
                size = self.weights[[i, *mates]].sum()
                if min(size, self.weights[rest].sum()) < min_size:
                    continue
                x = self.shares[[i, *mates]].sum()
                u = D[mates] @ self.shares[mates] / x
                # The nearest other cluster may be any of these, from the nearest points to all.
                nearest = rest[np.argsort(D[rest])]
                enough = self.weights[nearest].cumsum() >= min_size
                means = (D * self.shares)[nearest].cumsum() / self.shares[nearest].cumsum()
                b = np.linspace(means[enough][0], means[-1], 40)
                widths = 0
                if mates:
                    a = u * x / self.shares[mates].sum()
                    widths = (b - a) / np.maximum(np.maximum(a, b), 5e-324)
                linear = (self.V[i] * self.shares)[[i, *mates]].sum() / x
                linear += sign * self.N[i, mates] @ self.shares[mates]
                penalty = self.U[i, rest] @ self.shares[rest]
                yield size, np.max(widths - (b - u) * penalty) + linear
