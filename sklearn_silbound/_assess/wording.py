"""The words of a verdict. Each sentence states one of the `findings`, and claims no more."""

from typing import TYPE_CHECKING, NamedTuple

from .._certify.certificate import TIMED_OUT
from .._core.text import (
    are_relative,
    ceiling_text,
    clusters_text,
    family_text,
    list_text,
    outlier_text,
    points_text,
    share_text,
    sizes_text,
    space_text,
)
from .findings import Findings, Noise, Room, Search, findings_of
from .matching import Price, Way

if TYPE_CHECKING:
    from .assessment import Assessment

#: More merges and splits than this are counted, not named.
_MOST_NAMED = 2


class Figure(NamedTuple):
    """One line of the printed table."""

    name: str
    value: float
    #: The value as it is printed.
    text: str
    note: str = ""


class Verdict(NamedTuple):
    title: str
    figures: list[Figure]
    sentences: list[str]


def verdict_of(assessment: "Assessment") -> Verdict:
    """Word an assessment."""
    findings = findings_of(assessment)
    report = assessment.report
    clusters = clusters_text(report.cluster_sizes, report._n_rows)
    if len(report.labels) < assessment.n_rows:  # Stored format 2 reported on a sample.
        clusters = f"In a sample: {clusters}"
    return Verdict(
        title=f"{clusters}, {space_text(report.metric, report.space)}",
        figures=_figures(assessment, findings),
        sentences=_sentences(assessment, findings),
    )


def _figure(name: str, value: float, note: str = "") -> Figure:
    return Figure(name, value, f"{value:.3f}", note)


def _figures(assessment: "Assessment", findings: Findings) -> list[Figure]:
    """Return the figures for the clustered points, from the lowest up."""
    report = assessment.report
    certificate = assessment.certificate
    note = f"estimated from {report._n_scored:,} rows" if report._n_scored else ""
    figures = [_figure("this clustering", report.clustered_asw, note)]

    notes = []
    if findings.search is Search.HIGHER:
        notes.append(f"sizes {sizes_text(certificate.cluster_sizes)}")
    if assessment.rows is not None:
        notes = [f"in a sample, where this clustering scores {assessment._searched_asw:.3f}"]
    figures.append(_figure("best found", certificate.asw, "".join(notes)))

    family = _family(assessment) + ("; loose" if findings.is_loose else "")
    name = "proved ceiling" if assessment.rows is None else "sample's ceiling"
    return [*figures, Figure(name, certificate.bound, ceiling_text(certificate.bound), family)]


def _family(assessment: "Assessment") -> str:
    certificate = assessment.certificate
    sizes = certificate.cluster_sizes
    return family_text(certificate.n_clusters, certificate.min_cluster_size, sizes)


def _sentences(assessment: "Assessment", findings: Findings) -> list[str]:
    separation = assessment.separation
    sentences = [
        *([] if separation is None else [" ".join(separation._sentences())]),
        *_on_advice(assessment, findings),
        *_on_search(assessment, findings),
        *_on_room(assessment, findings),
        *_on_caveats(assessment, findings),
    ]
    if findings.noise is Noise.NONE:
        return sentences
    report = assessment.report
    noise = (
        f"Noise makes up {share_text(1 - report.coverage, report.cluster_sizes)}, and the figures "
        f"are for the rest. With noise at 0, the score is {report.asw:.3f}."
    )
    return [noise, *sentences] if findings.noise is Noise.MUCH else [*sentences, noise]


def _on_advice(assessment: "Assessment", findings: Findings) -> list[str]:
    if not findings.has_advice:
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


def _on_search(assessment: "Assessment", findings: Findings) -> list[str]:
    where = "" if assessment.rows is None else " in the sample"
    if findings.price is not None:
        price = _price_text(assessment, findings.price)
        return [
            f"The search reaches {assessment.certificate.asw:.3f}{where} by {price}. A higher "
            "score alone does not make that truer."
        ]
    if findings.has_advice or findings.room is Room.NEAR_BEST:
        return []
    if findings.search is Search.UNFINISHED:
        return ["The search did not finish, so a higher score may exist. Give it more max_time."]
    return [f"Nothing much better was found{where}."]


def _price_text(assessment: "Assessment", price: Price) -> str:
    report = assessment.report
    if price.way is Way.MERGES_GROUPS:
        return f"merging {price.n_merged} separated groups"
    if price.way is Way.MERGES_CLUSTERS:
        return f"merging {price.n_merged} clusters and cutting new ones elsewhere"
    if price.way is Way.SHRINKS:
        name = report._clustering().names[price.shrunk]
        return f"shrinking cluster {name} to {price.kept:.0%} of its points"
    return f"moving {share_text(price.moved, report.cluster_sizes)}"


def _on_room(assessment: "Assessment", findings: Findings) -> list[str]:
    if findings.room is Room.LOOSE:
        return []
    if findings.room is Room.UNPROVED:
        return [
            f"The search and the ceiling used {len(assessment.certificate.labels):,} of the "
            f"{assessment.n_rows:,} rows, and are no proof for all of them."
        ]
    left = f"{ceiling_text(assessment.max_gain)} is left to gain with {_family(assessment)}"
    if findings.room is Room.NEAR_BEST:
        return [f"This clustering is proved near the best: at most {left}."]
    if findings.has_advice:
        beyond = max(assessment.max_gain - assessment._advised_gain, 0)
        return [f"At most {left}, or {ceiling_text(beyond)} beyond .labels."]
    return [f"At most {left}."]


def _on_caveats(assessment: "Assessment", findings: Findings) -> list[str]:
    sentences = []
    if findings.cuts_off_outliers:
        flaw = outlier_text(assessment.report.cluster_sizes)
        sentences.append(f"This clustering {flaw}, which can flatter the score.")
    if assessment.certificate._timed_out:
        sentences.append(TIMED_OUT)
    if assessment._varied_space:
        sentences.append(
            f"Your search varied {list_text(assessment._varied_space)}, which changes the space, "
            "so its candidates' scores do not compare. To score them all in one space, pass "
            "scoring=SilhouetteScorer('asw', space='input', metric='euclidean') or another metric."
        )
    return sentences
