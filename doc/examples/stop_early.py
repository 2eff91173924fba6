"""Stop trying candidates once one is proved to be within 5% of the best possible."""

from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from sklearn_silbound import SilhouetteCurveDisplay, silhouette_bound, silhouette_score

X, _ = make_blobs(600, 128, centers=5, cluster_std=2, random_state=0)
ceiling = silhouette_bound(X, max_clusters=30)

scores = {}
for k in range(2, 31):
    scores[k] = silhouette_score(X, KMeans(k, n_init=5, random_state=0).fit_predict(X))
    gap = 1 - scores[k] / ceiling
    if gap < 0.05:
        print(f"Stopped at k = {k}: the gap to any clustering with k <= 30 is at most {gap:.1%}.")
        break

SilhouetteCurveDisplay(n_clusters=list(scores), asw=list(scores.values()), bound=ceiling).plot()
pyplot.show()
