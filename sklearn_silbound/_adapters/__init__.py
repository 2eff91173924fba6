"""Reading and fitting other people's clusterers, pipelines and searches.

`reading` is the way in, and chooses the space. `labels` finds the clustering, from what a fitted
clusterer holds or by `fitting` a copy. `steps` takes composite estimators apart, and `inputs` reads
their metric and makes the matrix that some of them want.
"""
