"""Pick k for the digits, then see which clusters are weak."""

from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV

from sklearn_silbound import SilhouetteCurveDisplay, SilhouetteDisplay, SilhouetteScorer, WholeData

X = load_digits().data
scorer = SilhouetteScorer(("asw", "bound"), max_clusters=14)
kmeans, grid = KMeans(n_init=5, random_state=0), {"n_clusters": range(2, 15)}
search = GridSearchCV(kmeans, grid, scoring=scorer, refit="asw", cv=WholeData()).fit(X)
print(search.best_params_)

SilhouetteCurveDisplay.from_search(search)
SilhouetteDisplay.from_estimator(search.best_estimator_, X, max_clusters=14)
pyplot.show()
