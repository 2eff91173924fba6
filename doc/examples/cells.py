"""Pick a resolution for Leiden on generated single cells, and judge its clusters."""

import random

import igraph
import numpy as np
from matplotlib import pyplot
from sklearn.decomposition import PCA
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize

import sklearn_silbound as sb

# Six cell types, each with 25 marker genes. Within a type, cells vary along a gradient.
rng = np.random.default_rng(0)
types = np.repeat(np.arange(6), [700, 400, 250, 150, 60, 30])
markers = np.arange(300) // 25 == types[:, None]
gradients = rng.normal(0, 0.2, (6, 300))[types] * rng.normal(size=(len(types), 1))
counts = rng.poisson(np.exp(rng.normal(0, 0.7, 300) + 1.2 * markers + gradients))
X = PCA(20, random_state=0).fit_transform(np.log1p(1000 * normalize(counts, "l1")))

# With scanpy, these are adata.obsm["X_pca"] and the columns that sc.tl.leiden adds to adata.obs.
igraph.set_random_number_generator(random.Random(0))
graph = igraph.Graph(np.column_stack(kneighbors_graph(X, 15).nonzero()).tolist()).simplify()
leiden = {
    resolution: graph.community_leiden("modularity", resolution=resolution).membership
    for resolution in (0.05, 0.2, 0.5, 1, 2)
}

# A higher resolution gives more clusters, but the number of separated groups stays.
result = sb.compare_clusterings(X, {"Leiden": leiden})
print(result)

verdict = sb.assess_clustering(X, result.recommendation.labels)
print(verdict)
print(verdict.clusters())

verdict.plot()
pyplot.show()
