"""What a verdict's figures show. `wording` puts these findings into sentences."""

import math
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core.text import cuts_off_outliers
from .._core.validation import check_labels, check_weights
from .matching import Price, matched_codes, price_of

if TYPE_CHECKING:
    from .assessment import Assessment

#: A difference in the score under this is not worth a word.
NEGLIGIBLE = 0.01
#: A ceiling this far above the best found does not tell anyone whether to go on.
_LOOSE = 0.1
#: From this share on, the noise is the first thing to know.
_MUCH_NOISE = 0.2


class Noise(Enum):
    NONE = "none"
    SOME = "some"
    MUCH = "much"


class Search(Enum):
    """What the search found beyond the recommended labels."""

    HIGHER = "higher"
    NOTHING = "nothing"
    UNFINISHED = "unfinished"


class Room(Enum):
    """What the ceiling says of the gain that is left."""

    NEAR_BEST = "near the best"
    BOUNDED = "bounded"
    LOOSE = "loose"
    #: The ceiling is a sample's.
    UNPROVED = "unproved"


class Findings(NamedTuple):
    noise: Noise
    has_advice: bool
    search: Search
    #: What the best found takes, if it is `Search.HIGHER`.
    price: Price | None
    room: Room
    is_loose: bool
    #: Whether all clusters but one are tiny, and no gap sets them apart.
    cuts_off_outliers: bool


def findings_of(assessment: "Assessment") -> Findings:
    """Decide what is true of an assessment."""
    report = assessment.report
    certificate = assessment.certificate
    separation = assessment.separation
    search = _search(assessment)
    is_loose = certificate.bound - certificate.asw > _LOOSE
    are_all_separated = separation is not None and separation.n_groups == report.n_clusters
    return Findings(
        noise=_noise(report.coverage),
        has_advice=bool(assessment._changes),
        search=search,
        price=_price(assessment) if search is Search.HIGHER else None,
        room=_room(assessment.max_gain, is_loose),
        is_loose=is_loose,
        cuts_off_outliers=cuts_off_outliers(report.cluster_sizes) and not are_all_separated,
    )


def _noise(coverage: float) -> Noise:
    if coverage == 1:
        return Noise.NONE
    return Noise.MUCH if 1 - coverage >= _MUCH_NOISE else Noise.SOME


def _search(assessment: "Assessment") -> Search:
    certificate = assessment.certificate
    reached = assessment._searched_asw + assessment._advised_gain
    if certificate.asw - reached >= NEGLIGIBLE:
        return Search.HIGHER
    return Search.NOTHING if certificate._search_finished else Search.UNFINISHED


def _room(max_gain: float, is_loose: bool) -> Room:
    if math.isnan(max_gain):
        return Room.UNPROVED
    if max_gain < NEGLIGIBLE:
        return Room.NEAR_BEST
    return Room.LOOSE if is_loose else Room.BOUNDED


def _price(assessment: "Assessment") -> Price:
    """Set the best found against the user's clustering of the rows that were searched."""
    report = assessment.report
    labels = report.labels
    weights = check_weights(report._points.weights, len(labels))
    if len(labels) > len(assessment.certificate.labels):
        labels = labels[assessment.rows]
        weights = weights.take(assessment.rows)
    own = check_labels(labels, weights)
    best = check_labels(assessment.certificate.labels, weights)
    groups = np.zeros(own.n_clusters, np.intp)
    if assessment.separation is not None:
        named = enumerate(assessment.separation.groups)
        group_of = {name: group for group, names in named for name in names}
        groups[:] = [group_of[name] for name in own.names.tolist()]
    return price_of(own, matched_codes(own, best.codes), groups)
