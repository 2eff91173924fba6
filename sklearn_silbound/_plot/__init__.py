"""Pictures. matplotlib is imported only when one is drawn."""

from .assessment import AssessmentDisplay
from .curve import SilhouetteCurveDisplay
from .silhouette import SilhouetteDisplay

__all__ = ["AssessmentDisplay", "SilhouetteCurveDisplay", "SilhouetteDisplay"]
