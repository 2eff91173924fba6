"""The words of a verdict. Each sentence follows from the printed figures, and claims no more."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._certify.certificate import NO_SEARCH, TIMED_OUT
from .._core.text import (
    are_relative,
    ceiling_text,
    clusters_text,
    cuts_off_outliers,
    list_text,
    outlier_text,
    points_text,
    share_text,
    sizes_text,
    space_text,
)
from .._core.validation import check_labels, check_weights
from .clusters import lead_of
from .matching import departure_text, matched_codes

if TYPE_CHECKING:
    from .assessment import Assessment

#: More merges and splits than this are counted, not named.
_MOST_NAMED = 2
#: A difference in the score under this is not worth a word.
_NEGLIGIBLE = 0.01
#: A ceiling this far above the best found does not tell anyone whether to go on.
_LOOSE = 0.1
#: From this share on, the noise is the first thing to know.
_MUCH_NOISE = 0.2


class Figure(NamedTuple):
    """One line of the printed table."""

    name: str
    value: float
    #: The value as it is printed.
    text: str
    note: str = ""


class Verdict(NamedTuple):
    title: str
    #: The lines that come before the figures.
    lead: list[str]
    figures: list[Figure]
    sentences: list[str]


def verdict_of(assessment: "Assessment") -> Verdict:
    """Word an assessment."""
    report = assessment.report
    clusters = clusters_text(report.cluster_sizes, report._n_rows)
    if len(report.labels) < assessment.n_rows:  # Stored format 2 reported on a sample.
        clusters = f"In a sample: {clusters}"
    lead = lead_of(assessment)
    sentences = _sentences(assessment)
    if report.coverage < 1:
        noise = (
            f"Noise makes up {share_text(1 - report.coverage, report.cluster_sizes)}, and the "
            f"figures are for the rest. With noise at 0, the score is {report.asw:.3f}."
        )
        if 1 - report.coverage >= _MUCH_NOISE:
            lead.insert(0, noise)
        else:
            sentences.append(noise)
    return Verdict(
        title=f"{clusters}, {space_text(report.metric, report.space)}",
        lead=lead,
        figures=_figures(assessment),
        sentences=sentences,
    )


def _figure(name: str, value: float, note: str = "") -> Figure:
    return Figure(name, value, f"{value:.3f}", note)


def _figures(assessment: "Assessment") -> list[Figure]:
    """Return the figures for the clustered points, from the lowest up."""
    report = assessment.report
    certificate = assessment.certificate
    note = f"estimated from {report._n_scored:,} rows" if report._n_scored else ""
    figures = [_figure("this clustering", report.clustered_asw, note)]

    notes = []
    if _has_found_higher(assessment):
        notes.append(f"sizes {sizes_text(certificate.cluster_sizes)}")
    if assessment.rows is not None:
        notes = [f"in a sample, where this clustering scores {assessment._searched_asw:.3f}"]
    figures.append(_figure("best found", certificate.asw, "".join(notes)))

    family = certificate._family_text + ("; loose" if _is_loose(assessment) else "")
    name = "proved ceiling" if assessment.rows is None else "sample's ceiling"
    return [*figures, Figure(name, certificate.bound, ceiling_text(certificate.bound), family)]


def _is_loose(assessment: "Assessment") -> bool:
    return assessment.certificate.bound - assessment.certificate.asw > _LOOSE


def _has_found_higher(assessment: "Assessment") -> bool:
    """Tell whether the search got clearly beyond the verdict's own labels."""
    reached = assessment._searched_asw + assessment._advised_gain
    return assessment.certificate.asw - reached >= _NEGLIGIBLE


def _sentences(assessment: "Assessment") -> list[str]:
    return [
        *_on_advice(assessment),
        *_on_search(assessment),
        *_on_room(assessment),
        *_on_caveats(assessment),
    ]


def _on_advice(assessment: "Assessment") -> list[str]:
    if not assessment._changes:
        return []
    steps = []
    regroupings = assessment._regroupings
    if len(regroupings) > _MOST_NAMED:
        steps.append(f"merging {len(regroupings)} pairs of clusters that touch")
        steps.append(f"splitting {len(regroupings)} clusters at their gaps")
    else:
        for kept, freed, split in regroupings:
            steps.append(f"merging cluster {freed} into {kept}")
            steps.append(f"splitting cluster {split} at its gap")
    moved = sum(change.size for change in assessment._changes if change.reason == "moved")
    if moved:
        amount = points_text(moved)
        steps.append(f"moving points of {amount}" if are_relative([moved]) else f"moving {amount}")
    change = list_text(steps)
    about = "about " if assessment.rows is not None else ""
    score = assessment.report.clustered_asw + assessment._advised_gain
    return [
        f"{change[0].upper()}{change[1:]} raises the score to {about}{score:.3f}: see .labels and "
        ".changes()."
    ]


def _on_search(assessment: "Assessment") -> list[str]:
    where = "" if assessment.rows is None else " in the sample"
    if not assessment.certificate._has_searched:
        return [NO_SEARCH]
    if _has_found_higher(assessment):
        way = _departure(assessment)
        return [
            f"The search reaches {assessment.certificate.asw:.3f}{where} by {way}. A higher "
            "score alone does not make that truer."
        ]
    if assessment._changes or assessment.max_gain < _NEGLIGIBLE:
        return []
    if not assessment.certificate._search_finished:
        return ["The search did not finish, so a higher score may exist. Give it more max_time."]
    return [f"Nothing much better was found{where}."]


def _departure(assessment: "Assessment") -> str:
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
        group_of = assessment.separation._group_of()
        groups[:] = [group_of[name] for name in own.names.tolist()]
    return departure_text(own, matched_codes(own, best.codes), groups)


def _on_room(assessment: "Assessment") -> list[str]:
    if assessment.rows is not None:
        return [
            f"The search and the ceiling used {len(assessment.certificate.labels):,} of the "
            f"{assessment.n_rows:,} rows, and are no proof for all of them."
        ]
    family = assessment.certificate._family_text
    left = f"{ceiling_text(assessment.max_gain)} is left to gain with {family}"
    if assessment.max_gain < _NEGLIGIBLE:
        return [f"This clustering is proved near the best: at most {left}."]
    if _is_loose(assessment):
        return []
    if assessment._changes:
        beyond = max(assessment.max_gain - assessment._advised_gain, 0)
        return [f"At most {left}, or {ceiling_text(beyond)} beyond .labels."]
    return [f"At most {left}."]


def _on_caveats(assessment: "Assessment") -> list[str]:
    sentences = []
    sizes = assessment.report.cluster_sizes
    n_groups = assessment.separation and assessment.separation.n_groups
    if cuts_off_outliers(sizes) and n_groups != len(sizes):
        sentences.append(f"This clustering {outlier_text(sizes)}, which can flatter the score.")
    if assessment.certificate._timed_out:
        sentences.append(TIMED_OUT)
    if assessment._varied_space:
        sentences.append(
            f"Your search varied {list_text(assessment._varied_space)}, which changes the space, "
            "so its candidates' scores do not compare. To score them all in one space, pass "
            "scoring=SilhouetteScorer('asw', space='input', metric='euclidean') or another metric."
        )
    return sentences
