"""Compare three methods on one matrix of cityblock distances."""

from kmedoids import KMedoids
from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import scale

from sklearn_silbound import Comparison, compare_clusterings

X = scale(load_wine().data)
D, ks = pairwise_distances(X, metric="cityblock"), range(2, 7)

medoids = {
    "FasterPAM": KMedoids(2, random_state=0),
    "PAMSIL": KMedoids(2, method="pamsil", random_state=42),  # It optimises the ASW itself.
}
means = {"k-means": KMeans(n_init=10, random_state=0)}  # It needs the features.
result = Comparison(
    [
        *compare_clusterings(D, medoids, n_clusters=ks, metric="precomputed"),
        *compare_clusterings(X, means, n_clusters=ks, metric="cityblock"),
    ]
)
print(result)
print(result.best)

result.plot()
pyplot.show()
