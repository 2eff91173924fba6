"""Which clusters to believe: a row for each, and the sentences that lead a verdict."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._core.text import labels_text
from .._separation import SEPARATED
from .stability import STABLE

if TYPE_CHECKING:
    from .assessment import Assessment

#: What is said of clusters, by whether they are separated and whether they are stable. None stands
#: for a stability that is not known.
KINDS: dict[tuple[bool, bool | None], str] = {
    (True, True): "separated and stable",
    (True, False): "separated, but not stable",
    (False, True): "stable, but not shown to be separated",
    (False, False): "neither stable nor shown to be separated",
    (True, None): "separated from all neighbours",
    (False, None): "not shown to be separated",
}


class ClusterRow(NamedTuple):
    """What a verdict knows of one cluster. Format 2 stored no groups and no statuses."""

    cluster: Any
    size: float
    silhouette: float
    group: int | None
    status: str | None
    stability: float
    features: str

    @property
    def kind(self) -> tuple[bool, bool | None]:
        is_stable = None if math.isnan(self.stability) else self.stability > STABLE
        return self.status == SEPARATED, is_stable


def rows_of(assessment: "Assessment") -> list[ClusterRow]:
    """Return a row for each cluster, in the order of the labels."""
    report = assessment.report
    separation = assessment.separation
    clustering = report._clustering()
    weights = report._mean_weights()[clustering.rows]
    totals = np.bincount(clustering.codes, weights * np.nan_to_num(report.samples[clustering.rows]))
    means = totals / np.bincount(clustering.codes, weights)
    group_of = separation._group_of() if separation else {}
    status_of = separation._statuses() if separation else {}
    return [
        ClusterRow(
            cluster=name,
            size=report.cluster_sizes[code],
            silhouette=float(means[code]),
            group=group_of.get(name),
            status=status_of.get(name),
            stability=assessment._stability[code] if assessment._stability else math.nan,
            features=assessment._features[code] if assessment._features else "",
        )
        for code, name in enumerate(clustering.names.tolist())
    ]


def lead_of(assessment: "Assessment") -> list[str]:
    """Say which clusters are separated and stable, and then what the gaps show."""
    separation = assessment.separation
    if separation is None:
        return []
    rows = rows_of(assessment)
    on_gaps = separation._sentences()
    sentences = []
    for kind, text in KINDS.items():
        names = [row.cluster for row in rows if row.kind == kind]
        if not names or kind == (False, None):
            continue
        if len(names) < len(rows):
            verb = "is" if len(names) == 1 else "are"
            sentences.append(f"{labels_text('Cluster', names)} {verb} {text}.")
        elif kind == (False, False):
            sentences.append("No cluster is stable, and none was shown to be separated.")
        elif kind != (True, None):  # The sentences on the gaps say that.
            sentences.append(
                f"{'The' if len(rows) == 2 else 'All'} {len(rows):,} clusters are {text}."
            )
    if sentences and separation.n_groups == len(rows):
        on_gaps = on_gaps[1:]
    if any(row.kind == (False, True) for row in rows):
        sentences.append("A stable cluster without a gap may be no more than a repeatable slice.")
    if len({row.kind for row in rows}) > 1:
        sentences.append("See .clusters() for each.")
    lines = " ".join(sentences), " ".join(on_gaps), assessment._no_stability
    return [line for line in lines if line]
