"""Let GridSearchCV pick k for the wine data, and then judge its pick."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_silbound import WholeData, assess_clustering, asw_scorer

X = load_wine().data
pipe = make_pipeline(StandardScaler(), KMeans(n_init=10, random_state=0))
search = GridSearchCV(pipe, {"kmeans__n_clusters": range(2, 7)}, scoring=asw_scorer, cv=WholeData())
print(assess_clustering(X, search.fit(X)))
