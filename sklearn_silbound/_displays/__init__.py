"""Pictures. matplotlib is imported only when one is drawn."""

from .curve import SilhouetteCurveDisplay
from .silhouette import SilhouetteDisplay

__all__ = ["SilhouetteCurveDisplay", "SilhouetteDisplay"]
