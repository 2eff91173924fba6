"""Choose among labellings of generated embeddings, made at several resolutions."""

from matplotlib import pyplot
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.datasets import make_blobs

import sklearn_silbound as sb

X, _ = make_blobs(1500, 96, centers=8, cluster_std=7, random_state=0)
X = X.astype("float32")

# Leiden's or Louvain's labels go in the same way.
tree = linkage(X, "ward")
by_resolution = {r: fcluster(tree, 100 / r, "distance") for r in (0.08, 0.09, 0.1, 0.2, 0.7, 0.8)}

result = sb.compare_clusterings(X, {"tree": by_resolution}, metric="cosine")
print(result)
print(result.best.points().nsmallest(3, "silhouette"))
print(sb.assess_clustering(X, result.best.labels, metric="cosine", max_time=5))

result.plot(x="resolution")
pyplot.show()
