"""Estimate the ASW and its ceiling for a million points, from more and more sampled rows."""

from matplotlib import pyplot
from sklearn.cluster import MiniBatchKMeans
from sklearn.datasets import make_blobs

from sklearn_silbound import estimate_silhouette

X, _ = make_blobs(1_000_000, 8, centers=6, cluster_std=2, random_state=0)
labels = MiniBatchKMeans(6, n_init=3, random_state=0).fit_predict(X)

sizes = [50, 200, 800]
runs = [estimate_silhouette(X, labels, sample_size=s, random_state=0, n_jobs=-1) for s in sizes]
print(runs[-1])

_, ax = pyplot.subplots(layout="constrained")
for name, parts in (("Ceiling", [run.bound for run in runs]), ("ASW", [run.asw for run in runs])):
    ax.plot(sizes, [part.value for part in parts], "o-", label=name)
    ax.fill_between(sizes, [part.low for part in parts], [part.high for part in parts], alpha=0.2)
ax.set(xlabel="Sampled rows", ylabel="Estimate, with its 95% interval", ylim=(0, 1))
ax.legend(loc="lower right", frameon=False)
pyplot.show()
