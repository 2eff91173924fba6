"""Judge 40 clusters of generated text embeddings, which come from 30 topics."""

import numpy as np
from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

import sklearn_silbound as sb

rng = np.random.default_rng(0)
topics = rng.choice(30, 3000, p=rng.dirichlet(np.full(30, 4)))
X = normalize(rng.normal(size=(30, 96))[topics] + rng.normal(0, 1.2, (3000, 96))).astype("float32")
labels = KMeans(40, n_init=1, random_state=0).fit_predict(X)

verdict = sb.assess_clustering(X, labels, metric="cosine")
print(verdict)

# The clusters of one group are slices of the same topic, which separation.labels joins.
print([group for group in verdict.separation.groups if len(group) > 1])
print(sb.silhouette_score(X, verdict.separation.labels, metric="cosine"))
print(verdict.clusters().nsmallest(3, "silhouette"))

sb.SilhouetteDisplay.from_labels(X, labels, metric="cosine", max_clusters=40)
pyplot.show()
