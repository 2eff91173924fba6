"""Fast, exact silhouette scores for scikit-learn, with the ceiling that no clustering can pass."""

import sys

from . import _stored
from ._assess.assessment import Assessment
from ._assess.function import assess_clustering
from ._assess.stability import cluster_stability
from ._baseline.baseline import Baseline, silhouette_baseline
from ._bounds.functions import silhouette_bound, silhouette_bound_samples
from ._certify.certificate import Certificate, certify_silhouette
from ._compare.comparison import Comparison
from ._compare.function import compare_clusterings
from ._compare.recommendation import Recommendation
from ._core.pairwise import gower_distances
from ._plot import AssessmentDisplay, SeparationDisplay, SilhouetteCurveDisplay, SilhouetteDisplay
from ._rescale import FeatureWeightedKMeans
from ._scores.estimate import Interval, SilhouetteEstimate, estimate_silhouette
from ._scores.functions import silhouette_report, silhouette_samples, silhouette_score
from ._scores.report import SilhouetteReport
from ._search.estimator import SilhouetteClustering
from ._separation import Separation, cluster_separation
from ._sklearn.scorers import (
    SilhouetteScorer,
    WholeData,
    asw_and_groups_scorer,
    asw_and_ratio_scorer,
    asw_scorer,
    ratio_scorer,
    recommended_index,
)
from ._sklearn.transformer import SilhouetteBound

__version__ = "0.4.0"

__all__ = [
    "Assessment",
    "AssessmentDisplay",
    "Baseline",
    "Certificate",
    "Comparison",
    "FeatureWeightedKMeans",
    "Interval",
    "Recommendation",
    "Separation",
    "SeparationDisplay",
    "SilhouetteBound",
    "SilhouetteClustering",
    "SilhouetteCurveDisplay",
    "SilhouetteDisplay",
    "SilhouetteEstimate",
    "SilhouetteReport",
    "SilhouetteScorer",
    "WholeData",
    "assess_clustering",
    "asw_and_groups_scorer",
    "asw_and_ratio_scorer",
    "asw_scorer",
    "certify_silhouette",
    "cluster_separation",
    "cluster_stability",
    "compare_clusterings",
    "estimate_silhouette",
    "gower_distances",
    "ratio_scorer",
    "recommended_index",
    "silhouette_baseline",
    "silhouette_bound",
    "silhouette_bound_samples",
    "silhouette_report",
    "silhouette_samples",
    "silhouette_score",
]

_stored.publish(sys.modules[__name__])
