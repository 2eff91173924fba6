"""Let GridSearchCV pick k for the wine data, and print each k's score beside the ceiling."""

from sklearn.cluster import KMeans
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_silbound import SilhouetteBound, WholeData, asw_and_ratio_scorer

pipe = make_pipeline(StandardScaler(), SilhouetteBound(), KMeans(n_init=10, random_state=0))
grid = {"kmeans__n_clusters": range(2, 11)}
search = GridSearchCV(pipe, grid, scoring=asw_and_ratio_scorer, refit="ratio", cv=WholeData())
results = search.fit(load_wine().data).cv_results_

print(" k    asw  bound  ratio")
for row, k in enumerate(grid["kmeans__n_clusters"]):
    scores = [f"{results[f'mean_test_{name}'][row]:.3f}" for name in ("asw", "bound", "ratio")]
    print(f"{k:2}", *scores, "best" if row == search.best_index_ else "", sep="  ")
