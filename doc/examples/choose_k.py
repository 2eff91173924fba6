"""Pick k for the digits in a pipeline, and judge the pick."""

from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklearn_silbound as sb

X = load_digits().data
pipeline = make_pipeline(PCA(30, random_state=0), KMeans(n_init=3, random_state=0))
scorer = sb.SilhouetteScorer(("asw", "bound"), max_clusters=14)
grid = {"kmeans__n_clusters": range(6, 15)}
search = GridSearchCV(pipeline, grid, scoring=scorer, refit="asw", cv=sb.WholeData()).fit(X)
print(search.best_params_)

verdict = sb.assess_clustering(X, search)
print(verdict)

sb.SilhouetteCurveDisplay.from_search(search)
verdict.separation.plot()
pyplot.show()
