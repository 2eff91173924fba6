"""The words of an assessment. They follow from its figures, and claim no more."""

from typing import TYPE_CHECKING, NamedTuple

from .._baseline.baseline import LEVEL
from .._core.text import (
    clusters_text,
    count_text,
    family_text,
    outlier_text,
    points_text,
    sizes_text,
    space_text,
)

if TYPE_CHECKING:
    from .assessment import Assessment

#: A difference in the ASW under this is not worth acting on, and one over that leaves much open.
NEGLIGIBLE, _WIDE = 0.01, 0.05


class Figure(NamedTuple):
    name: str
    value: float
    note: str = ""
    #: The end of a range that starts at the value.
    high: float | None = None


def title_of(assessment: "Assessment") -> str:
    report, rows = assessment.report, assessment.rows
    title = f"{clusters_text(report.cluster_sizes)}, {space_text(report.metric)}"
    return (
        title
        if rows is None
        else f"In a sample of {len(rows):,} of the {assessment.n_rows:,} rows: {title}"
    )


def figures_of(assessment: "Assessment") -> list[Figure]:
    """Return the figures for the clustered points, from the baseline up."""
    report, baseline, certificate = assessment.report, assessment.baseline, assessment.certificate
    figures, family = [], family_text(certificate.n_clusters, certificate.min_cluster_size)
    if baseline is not None:
        mean, high = (
            min(value / assessment._baseline_coverage, 1)
            for value in (baseline.mean, baseline.high)
        )
        figures.append(
            Figure("no structure", mean, f"{baseline.procedure}: 95% stay under {high:.3f}", high)
        )
    figures.append(Figure("this clustering", report.clustered_asw))
    sizes = (
        f"sizes {sizes_text(certificate.cluster_sizes)}" if _gain(assessment) >= NEGLIGIBLE else ""
    )
    figures.append(Figure("best found", certificate.asw, sizes))
    loose = "; only UB_K" if certificate._is_loose else ""
    name = "proved ceiling" if assessment.rows is None else "sample's ceiling"
    return [*figures, Figure(name, certificate.bound, family + loose)]


def sentences_of(assessment: "Assessment") -> list[str]:
    report, sentences = assessment.report, [*_on_structure(assessment), *_on_gain(assessment)]
    if flaw := outlier_text(report.cluster_sizes):
        sentences.append(f"This clustering {flaw}, which can flatter the ASW.")
    if report.coverage < 1:
        sentences.append(
            f"{1 - report.coverage:.1%} of the points are noise, and the figures are for the rest. "
            f"With noise at 0, the ASW is {report.asw:.3f}."
        )
        if assessment.baseline is not None and assessment._baseline_coverage == 1:
            sentences.append(
                "Leaving noise out can itself make structure. Pass the clusterer to allow for that."
            )
    if assessment.rows is not None:
        sentences.append(
            "These are the sample's figures. For the whole data they are estimates, not proofs."
        )
    return sentences


def _gain(assessment: "Assessment") -> float:
    return assessment.certificate.asw - assessment.report.clustered_asw


def _on_structure(assessment: "Assessment") -> list[str]:
    if (baseline := assessment.baseline) is None:
        return [f"There is no baseline: {assessment._no_baseline}."]
    sentences = [baseline._verdict()]
    if (
        baseline.p_value <= LEVEL
        and assessment.report.clustered_asw * assessment._baseline_coverage <= baseline.high
    ):
        sentences.append("But this clustering scores no more than data without structure can.")
    return sentences


def _on_gain(assessment: "Assessment") -> list[str]:
    report, certificate, unshrunk = assessment.report, assessment.certificate, assessment._unshrunk
    own, gain = report.clustered_asw, _gain(assessment)
    left = max(certificate.bound - own, 0)
    if left < NEGLIGIBLE:
        proved = "proved" if assessment.rows is None else "in the sample"
        return [f"This clustering is {proved} near the best: at most {left:.3f} is left to gain."]
    most = f"at most {left:.3f} is left to gain"
    if gain < NEGLIGIBLE:
        if left <= _WIDE:
            return [f"Nothing much better was found, and {most}."]
        more = " More max_time may narrow it." if certificate.status == "limit" else ""
        return [
            f"Nothing much better was found, but the gap stays open: {most}.",
            f"The ceiling may be loose.{more}",
        ]
    if unshrunk is None:
        return [f"Better labels exist: certificate.labels gain {gain:.3f}, and {most}."]
    shrinking = (
        f"shrinking a cluster to {points_text(min(certificate.cluster_sizes))}, the least allowed"
    )
    if unshrunk - own < NEGLIGIBLE:
        return [
            f"The best found gains only by {shrinking}, which need not make it truer.",
            f"Even so, {most}.",
        ]
    size = count_text(report.min_cluster_size)
    return [
        f"Better labels exist: with no cluster under {size} points, "
        f"SilhouetteClustering reaches {unshrunk:.3f}.",
        f"The best found gains more by {shrinking}, and {most}.",
    ]
