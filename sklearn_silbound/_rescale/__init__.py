"""Which features matter to each cluster? k-means with weights that resist noise columns."""

from .estimator import FeatureWeightedKMeans
