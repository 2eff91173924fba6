"""Which clustering to take: the highest ASW, corrected by the gaps.

The highest ASW stops at the coarsest split of nested groups, and cuts long shapes into slices. The
groups that gaps separate correct both, wherever the runs agree on them or they go further.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core.text import cuts_off_outliers, list_text, outlier_text, tiny_sizes
from .._core.validation import check_labels, check_weights
from .._scores.report import SilhouetteReport
from .._stored import Result
from .runs import UNNAMED

Reports = Sequence[SilhouetteReport]

#: A run that clusters under this share of what the best one does has only dense cores as groups.
_LEAST_COVERAGE = 0.8
#: Two runs are as good if their ASWs differ by less than so many standard errors.
_STANDARD_ERRORS = 2
#: The reason names so many such runs.
_MOST_NAMED = 3
#: What comes before the values of two parameters, in place of their names.
_SPOKEN = {"n_clusters": "k = ", UNNAMED: ""}


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation(Result):
    """The clustering to take from a comparison. Print it for the reason.

    Attributes
    ----------
    run : SilhouetteReport
        The report of the chosen run.
    labels : ndarray of shape (n_samples,)
        The labels of that run. If the gaps chose it and some of its clusters form one group, these
        are the numbers of the groups instead, with -1 for noise.
    n_clusters : int
        The number of clusters in `labels`.
    reason : str
        What to take, why, and what the choice leaves open.
    """

    run: SilhouetteReport
    labels: NDArray[Any] = field(repr=False)
    n_clusters: int
    reason: str

    def __repr__(self) -> str:
        return self.reason


class _Choice(NamedTuple):
    run: SilhouetteReport
    #: The runs among which it has the highest ASW.
    rivals: Reports
    why: str
    by_gaps: bool


def best_of(reports: Iterable[SilhouetteReport]) -> SilhouetteReport | None:
    """Return the scored report with the highest ASW, the first of equals."""
    scored = (report for report in reports if report.reason is None)
    return max(scored, key=lambda report: report.asw, default=None)


def balanced(reports: Reports) -> Reports:
    """Return the reports with no cluster under a tenth of the mean size."""
    return [report for report in reports if not tiny_sizes(report.cluster_sizes)]


def recommend(reports: Reports) -> Recommendation:
    """Choose among reports, of which some are scored."""
    scored = [report for report in reports if report.reason is None]
    choice = _choose(scored)
    run = choice.run
    labels = run.labels
    n_clusters = run.n_clusters
    action = f"Take {_name_of(run)}"
    if choice.by_gaps and run._groups and len(run._groups) < run.n_clusters:
        labels = _joined_labels(run)
        n_clusters = len(run._groups)
        action += f", with its {run.n_clusters:,} clusters joined into {n_clusters:,}"
    sentences = [f"{action}: {choice.why}.", *_caveats(choice, scored, n_clusters)]
    return Recommendation(run, labels, n_clusters, " ".join(sentences))


def _choose(scored: Reports) -> _Choice:
    """Apply the first of the three rules that fits."""
    by_score = balanced(scored) or scored
    best = max(by_score, key=lambda run: run.asw)
    highest = max(scored, key=lambda run: run.asw)
    # Comparisons from before format 4 kept no groups.
    least_coverage = _LEAST_COVERAGE * highest.coverage
    tested = [run for run in scored if run._groups and run.coverage >= least_coverage]
    # Any data has a few odd points. Their gap is no reason to join all other clusters, unless the
    # highest score cuts them off too.
    may_cut_off = cuts_off_outliers(highest.cluster_sizes)
    counted = {
        run: len(run._group_sizes) if may_cut_off or not cuts_off_outliers(run._group_sizes) else 1
        for run in tested
    }
    counts = Counter(counted.values())
    most = max(counts, default=1)

    def with_groups(n_groups: int, why: str) -> _Choice:
        rivals = [run for run in tested if counted[run] == n_groups]
        return _Choice(max(rivals, key=lambda run: run.asw), rivals, why, by_gaps=True)

    # One of two runs is half of them, but no agreement.
    enough = max(len(tested) / 2, min(len(tested), 2))
    steady = max((n for n in counts if counts[n] >= enough), default=1)
    # The steps of discrete variables count as no gaps, so beside them a steady count is too low.
    if steady > 1 and not best._has_steps:
        runs = f" in {counts[steady]:,} of {len(scored):,} runs" if len(scored) > 1 else ""
        return with_groups(steady, f"gaps separate {steady:,} groups{runs}")
    if most >= best.n_clusters:
        are_most = all(len(run._group_sizes) <= most for run in scored)
        why = f"gaps separate {most:,} groups in it"
        return with_groups(most, f"{why}, and no run shows more" if are_most else why)

    why = "it has the highest ASW"
    if best is not highest:
        why += " among the runs with no cluster under a tenth of the mean size"
    return _Choice(best, by_score, why, by_gaps=False)


def _caveats(choice: _Choice, scored: Reports, n_clusters: int) -> Iterator[str]:
    """Say what the choice leaves open."""
    run = choice.run
    if not any(other._groups for other in scored):
        yield "The comparison was stored without its groups, so run it again to weigh the gaps."
    elif all(other.n_groups == 1 for other in scored):
        yield "No run shows a gap, so its clusters may be slices of one cloud."
    elif choice.by_gaps and run.n_groups and n_clusters > run.n_groups:
        yield "Clusters with a deep valley between them stay apart, even if it is no sure gap."
    elif not choice.by_gaps and run.n_groups == 1:
        yield "No gap was found that divides its clusters into groups."
    elif not choice.by_gaps and run.n_groups and run.n_groups < n_clusters:
        yield f"Gaps separate its clusters into only {run.n_groups:,} groups."
    flaw = outlier_text(run.cluster_sizes)
    if flaw and not choice.by_gaps:
        yield f"It {flaw}, and no run is free of such tiny clusters."

    tried = {other.n_clusters for other in scored if other.name == run.name}
    if len(tried) > 1 and run.n_clusters == max(tried):
        yield "It is at the top of the range of k, so try a wider one."

    # Runs with the same groups differ only in cuts that are joined again.
    rivals = [] if choice.by_gaps else sorted(choice.rivals, key=lambda other: -other.asw)
    close = [other for other in rivals if other is not run and _is_as_good(other, run)]
    if close:
        names = [_name_of(other) for other in close[:_MOST_NAMED]]
        if len(close) > _MOST_NAMED:
            names.append(f"{len(close) - _MOST_NAMED:,} more")
        verb = "scores" if len(close) == 1 else "score"
        yield f"Within sampling error, {list_text(names)} {verb} as well."


def _is_as_good(other: SilhouetteReport, best: SilhouetteReport) -> bool:
    """Compare the mean difference of the points' silhouettes with its standard error."""
    if len(other.samples) != len(best.samples):  # The reports were put together from other data.
        return False
    weights = check_weights(best._points.weights, len(best.samples))
    shares = weights.values / weights.values.sum()
    differences = best.samples - other.samples
    mean = shares @ differences
    # A count is so many observations, and a relative weight is one.
    share_of_one = shares if weights.relative else 1 / weights.values.sum()
    variance = (shares * share_of_one) @ (differences - mean) ** 2
    return bool(mean <= _STANDARD_ERRORS * math.sqrt(variance))


def _joined_labels(run: SilhouetteReport) -> NDArray[Any]:
    group_of = {label: number for number, group in enumerate(run._groups) for label in group}
    clustering = check_labels(run.labels)
    groups = np.array([group_of.get(label, -1) for label in clustering.names.tolist()])
    labels = np.full(len(run.labels), -1)
    labels[clustering.rows] = groups[clustering.codes]
    return labels


def _name_of(run: SilhouetteReport) -> str:
    """Name a run as its row of the table does."""
    settings = [
        f"{_SPOKEN.get(name, f'{name} = ')}{setting_text(value)}"
        for name, value in run.params.items()
    ]
    return f"{run.name!r} at {', '.join(settings)}" if settings else repr(run.name)


def setting_text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
