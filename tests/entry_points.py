"""One figure or more from each kind of sweep, to compare ways of running them."""

import sklearn_silbound as sb


def everything(X, y, **settings):
    return [
        *sb.silhouette_samples(X, y, **settings),
        *sb.silhouette_bound_samples(X, **settings),
        sb.silhouette_bound(X, max_clusters=4, **settings),
        sb.silhouette_score(X, y, metric="cosine", **settings),
        sb.silhouette_score(X, y, metric="cityblock", **settings),
        sb.estimate_silhouette(X, y, sample_size=99, random_state=0, **settings).ratio.value,
    ]
