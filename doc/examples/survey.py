"""Segment a generated survey, stored as distinct answers with counts, and explain the segments."""

import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

import sklearn_silbound as sb

rng = np.random.default_rng(0)
group = rng.integers(3, size=400)


def answers(*usual):
    """Most people give the usual answer of their group."""
    return np.array(usual)[np.where(rng.random(400) < 0.85, group, rng.integers(3, size=400))]


people = pd.DataFrame(
    {
        "age": np.where(
            rng.random(400) < 0.05, np.nan, answers(20, 45, 70) + 5 * rng.integers(2, size=400)
        ),
        "travel": answers("bike", "car", "bus"),
        "home": answers("shared", "house", "flat"),
        "income": pd.Categorical(
            answers("low", "high", "mid"), ["low", "mid", "high"], ordered=True
        ),
    }
)
survey = people.groupby(list(people), dropna=False, observed=True).size().reset_index(name="count")
counts = survey.pop("count")

encoder = make_column_transformer(
    (make_pipeline(SimpleImputer(), MinMaxScaler()), ["age"]), remainder=OneHotEncoder()
)
runs = {
    "k-means": make_pipeline(encoder, KMeans(n_init=5, random_state=0)),
    "search": sb.SilhouetteClustering(metric="gower", min_cluster_size=0.05, random_state=0),
}
result = sb.compare_clusterings(
    survey, runs, n_clusters=range(2, 6), metric="gower", sample_weight=counts
)
print(result)

verdict = sb.assess_clustering(survey, result.best.labels, metric="gower", sample_weight=counts)
print(verdict)

# The complete answers that are nearest to their own segment, and what most sets each pair apart.
complete = verdict.report.points().loc[survey.dropna().index]
print(survey.loc[complete.groupby("cluster")["a"].idxmin()])
print(verdict.separation.pairs())

verdict.plot()
pyplot.show()
