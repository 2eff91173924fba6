"""Let GridSearchCV pick k for the wine data, and then judge its pick."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_silbound as sb

X = load_wine().data
pipe = make_pipeline(StandardScaler(), sb.SilhouetteBound(), KMeans(n_init=10, random_state=0))
search = GridSearchCV(
    pipe,
    {"kmeans__n_clusters": range(2, 7)},
    scoring=sb.asw_and_groups_scorer,
    refit=sb.recommended_index,
    cv=sb.WholeData(),
)
print(sb.assess_clustering(X, search.fit(X)))
