"""Reading and fitting other people's clusterers, pipelines and searches.

`reading` is the way in. It has `candidate` choose the space and the metric, and `labels` find the
clustering, by the `evidence` that a fitted clusterer holds or by `fitting` a copy. `steps` and
`searches` take composite estimators apart, and `inputs` makes the matrix that some of them want.
"""
