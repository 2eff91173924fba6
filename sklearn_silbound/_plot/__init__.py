"""Pictures. matplotlib is imported only when one is drawn."""

from .assessment import AssessmentDisplay
from .curve import SilhouetteCurveDisplay
from .separation import SeparationDisplay
from .silhouette import SilhouetteDisplay
