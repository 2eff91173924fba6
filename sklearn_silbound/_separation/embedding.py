"""Distances alone become vectors, by landmark scaling (de Silva and Tenenbaum, 2004).

Classical scaling places a few landmark rows. Each row's place is then a linear function of its
squared distances to them. For Euclidean distances that is an orthogonal projection of the rows, so
the argument of the test holds as it does for features. It reads a few rows of a matrix, and calls
a user's function a few times for each row, where a sweep would visit all pairs.

scikit-learn's `Nystroem` takes neither a condensed matrix nor objects, and mirrors the negative
eigenvalues of a distance that is not Euclidean.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from .._core.context import Context
from .._core.distances import Distances, MatrixReader
from .._core.types import Floats, Ints
from .._core.validation import Data
from .vectors import Vectors

#: Directions with less than this share of the largest variance hold only rounding.
_ROUNDING = 1e-10
#: Distances in float32 may leave eigenvalues of this share of the largest.
_INEXACT = 1e-5
#: A landmark at so many times the typical distance is an outlier, unless it is one of so many.
_FAR = 100
_FEWEST_FAR = 10
#: Rows are placed in chunks of at most so many.
_CHUNK = 4096
#: Distances that agree to so many decimals of the largest are tied.
_DECIMALS = 6


class _Map(NamedTuple):
    """The linear map from a row's squared distances to the landmarks, to its place."""

    #: The largest distance between landmarks, in units of which no square overflows.
    unit: float
    #: The power of the distances that counts as their square.
    power: int
    mean_squares: Floats
    axes: Floats

    def place(self, block: Floats) -> Floats:
        """Place the rows whose distances from the landmarks are the columns of a block."""
        with np.errstate(over="ignore", invalid="ignore"):
            return ((block.T / self.unit) ** self.power - self.mean_squares) @ self.axes


class _Scaling(NamedTuple):
    """The eigenvalues, in rising order, and eigenvectors of the landmarks' centred products."""

    mean_squares: Floats
    values: Floats
    vectors: Floats

    @property
    def is_exact(self) -> bool:
        """Whether the landmarks fit into a Euclidean space."""
        return bool(self.values[0] >= -_INEXACT * self.values[-1])


def embedded(context: Context, rows: Ints, landmarks: Ints) -> Vectors:
    """Return vectors for these rows of X: the members, of which some are landmarks, and then noise.

    A noise row whose distances are not finite gets NaN.
    """
    distances = context.distances
    members = rows[: distances.n]
    positions = np.searchsorted(np.sort(members), members)
    among = distances.between(positions[landmarks], positions[landmarks])
    # Beside a few far outliers, all other directions would pass for rounding.
    typical = np.median(among, axis=0)
    is_outlier = typical > _FAR * np.median(typical)
    to_landmarks = among
    if is_outlier.sum() < _FEWEST_FAR:
        to_landmarks = among[~is_outlier]
        among = to_landmarks[:, ~is_outlier]
    mapping = _classical_scaling(among)
    places = np.empty((len(rows), mapping.axes.shape[1]))
    places[landmarks] = mapping.place(to_landmarks)
    others = np.setdiff1d(np.arange(len(members)), landmarks)
    if len(among) < len(landmarks):
        landmarks = landmarks[~is_outlier]

    def store(chunk: Any, placed: Floats) -> None:
        places[chunk[0]] = placed

    row_bytes = 32 * len(landmarks)
    seconds = distances.maker.seconds_for(len(rows) * len(landmarks))
    workers = context.workers.for_job(seconds, row_bytes, threaded=True)
    height = max(1, min(_CHUNK, workers.share // row_bytes, len(rows) // workers.n_jobs))

    # In the order of X, in which a matrix on disk is read fastest.
    others = others[np.argsort(positions[others])]
    chunks = [(part, positions[part]) for part in _parts(others, height)]
    workers.run(_place_members, (distances, positions[landmarks], mapping), chunks, store, True)

    for part in _parts(np.arange(len(members), len(rows)), height):
        known = context.with_noise
        if known is not None:
            block = known.between(
                known.positions_of(rows[landmarks]), known.positions_of(rows[part])
            )
            places[part] = mapping.place(block)
            continue
        block = _to_noise(context.problem.data, rows[landmarks], rows[part])
        [unit] = distances.scale.to_data_units(np.array([mapping.unit]))
        places[part] = mapping._replace(unit=unit).place(block)
    return Vectors(
        places, sources=None, quantum=_quantum_of(among / mapping.unit) ** (mapping.power / 2)
    )


def _classical_scaling(among: Floats) -> _Map:
    """Return the map for landmarks with these distances."""
    unit = among.max() or np.float64(1)
    power = 2
    scaling = _scaling_of((among / unit) ** 2)
    # Cosine, Hamming and squared Euclidean distances are squares already. They show it by fitting
    # exactly into few dimensions.
    if not scaling.is_exact:
        as_squares = _scaling_of(among / unit)
        rank = np.count_nonzero(as_squares.values > _INEXACT * as_squares.values[-1])
        if as_squares.is_exact and 2 * rank <= _count_distinct(among / unit):
            power = 1
            scaling = as_squares

    # An axis far shorter than the most negative one says more of the metric than of the rows.
    values = scaling.values
    kept = values > max(_ROUNDING * values[-1], -values[0] / 10, 0)
    axes = np.zeros((len(among), 1))
    if kept.any():
        axes = scaling.vectors[:, kept] / np.sqrt(values[kept]) / -2
    return _Map(unit, power, scaling.mean_squares, axes)


def _scaling_of(squares: Floats) -> _Scaling:
    squares = (squares + squares.T) / 2
    mean_squares = squares.mean(axis=0)
    products = (mean_squares + mean_squares[:, None] - squares - mean_squares.mean()) / 2
    return _Scaling(mean_squares, *np.linalg.eigh(products))


def _parts(indices: Ints, height: int) -> list[Ints]:
    return [indices[batch] for batch in gen_batches(len(indices), height)] if len(indices) else []


def _place_members(job: tuple[Distances, Ints, _Map], chunk: tuple[Ints, Ints]) -> Floats:
    distances, landmarks, mapping = job
    _, positions = chunk
    # Other processes get their arrays read-only.
    return mapping.place(distances.between(np.array(landmarks), np.array(positions)))


def _to_noise(data: Data, landmarks: Ints, noise: Ints) -> Floats:
    """Return the distances from landmarks to noise rows, unchecked: those may hold anything."""
    block = np.empty((len(landmarks), len(noise)))
    if not callable(data.metric):
        reader = MatrixReader(data.X, None)
        reader.fill(landmarks, np.arange(len(landmarks)), reader.arrange(noise), 0, block)
        return block
    sources = _objects(data, landmarks)
    for column, target in enumerate(_objects(data, noise)):
        try:
            block[:, column] = np.ravel([data.metric(x, target, **data.params) for x in sources])
        except ArithmeticError, AttributeError, LookupError, TypeError, ValueError:
            block[:, column] = np.nan  # No score shows the function this row, which may be None.
    return block


def _objects(data: Data, rows: Ints) -> list[Any]:
    """Return copies of some rows, as the user's function takes them."""
    X = data.X[rows]
    return list(sparse.csr_matrix(X) if sparse.issparse(X) else X)


def _count_distinct(among: Floats) -> int:
    """Count the landmarks that equal none before them."""
    is_copy = np.tril(among.round(_DECIMALS) == 0, -1).any(axis=1)
    return int(np.count_nonzero(~is_copy))


def _quantum_of(among: Floats) -> float:
    """Return the step of a lattice, if the distances between distinct rows take few values."""
    values = np.unique(among.round(_DECIMALS))
    n_distinct = _count_distinct(among)
    if not 1 < len(values) <= n_distinct:
        return 0.0
    # Where rows repeat, the lattice is full enough to show its shortest step.
    if n_distinct < len(among):
        return float(values[1])
    return float(np.diff(values).min())
