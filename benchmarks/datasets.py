"""The public data sets of the benchmarks: where each comes from, and how it is prepared.

`fetch` reads a set from a folder, and downloads it first if the folder lacks it. All classes are
their donors' work. Rows are cut at random, so a new download may move a figure a little.
"""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import urlopen

import numpy as np
import pandas as pd
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize, robust_scale, scale

UCI = "https://archive.ics.uci.edu/static/public/{}/data.csv"
PMLB = (
    "https://github.com/EpistasisLab/pmlb/raw/b7c16db7b98464782a404d75ecb305fc01922b95/datasets/"
    "{0}/{0}.tsv.gz"
)
DERIC = (
    "https://raw.githubusercontent.com/deric/clustering-benchmark/master/src/main/resources/"
    "datasets/artificial/{}.arff"
)
ALOI = "http://elki.dbs.ifi.lmu.de/datasets/multiview/aloi/aloi-27d-50000-max5-tot1508.csv.gz"
BANKING = (
    "https://raw.githubusercontent.com/PolyAI-LDN/task-specific-datasets/master/banking_data/"
    "test.csv"
)
#: The pixels of an image of ALOI. Its rows count them by colour.
PIXELS = 442_368
TIMEOUT_SECONDS = 60

Arrays = dict[str, Any]


class Published(NamedTuple):
    """One of Sträng and Dinh's (2026) experiments with PAMSIL, and its figures."""

    metric: str
    n_clusters: int
    min_cluster_size: int
    asw: float
    bound: float
    bound_m: float


PAPER = {
    "ceramic": Published("cityblock", 2, 44, 0.358, 0.621, 0.403),
    "wine": Published("cityblock", 3, 53, 0.315, 0.649, 0.450),
    "wdbc": Published("euclidean", 2, 46, 0.348, 0.621, 0.455),
    "customers": Published("cosine", 2, 170, 0.400, 0.951, 0.574),
    "dermatology": Published("cosine", 6, 21, 0.455, 0.836, 0.704),
    "optdigits": Published("euclidean", 10, 50, 0.180, 0.620, 0.463),
    "heart": Published("euclidean", 2, 83, 0.161, 0.600, 0.279),
}

LABELLED = """pendigits mfeat_pixel mfeat_factors mfeat_karhunen mfeat_morphological satimage dna
    movement_libras breast_w mushroom house_votes_84 soybean analcatdata_authorship appendicitis
    texture page_blocks phoneme pima spambase vowel shuttle bupa australian"""
ONE_HOT = ("mushroom", "house_votes_84", "soybean")
UNSCALED = ("pendigits", "mfeat_pixel", "satimage", "dna", "movement_libras", "breast_w")
ARTIFICIAL = """2d-20c-no0 2d-4c-no4 2d-4c 2sp2glob DS-850 banana blobs complex8 cure-t0-2000n-2D
    cure-t2-4k curves1 donut1 donutcurves ds4c2sc8 elly-2d10c13s gaussians1 hypercube long1 shapes
    sizes1 sizes5 spherical_5_2 square1 square4 triangle2 xclara zelnik2 zelnik3 zelnik5"""
SHAPES = """2d-10c 2d-3c-no123 2d-4c-no9 3MC DS-577 R15 aml28 cassini cuboids diamond9 dpc
    elliptical_10_2 fourty hepta longsquare s-set2 simplex sizes2 sizes4 spherical_4_3 spherical_6_2
    square2 st900 triangle1 twenty wingnut zelnik4"""


def download(address: str) -> io.BytesIO:
    with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
        return io.BytesIO(response.read())


def codes_of(classes: Any) -> Any:
    return np.unique(classes, return_inverse=True)[1]


def cut(n_rows: int, most: int) -> Any:
    """Return at most so many random rows, in their order."""
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:most])


def from_uci(
    number: int,
    target: str,
    prepare: Callable[[Any], Any] = scale,
    farthest: float = np.inf,
    dropped: tuple[str, ...] = (),
) -> Arrays:
    """Read a set of the UCI repository, without the rows that lie `farthest` deviations out."""
    table = pd.read_csv(download(UCI.format(number)))
    features = table.drop(columns=[target, *dropped])
    X = np.asarray(prepare(features.fillna(features.mean())), float)
    is_kept = (np.abs(scale(X)) < farthest).all(axis=1)
    return {"X": X[is_kept], "y": codes_of(table[target])[is_kept]}


def with_heart_dummies(features: Any) -> Any:
    nominal = ["chest-pain", "electrocardiographic", "slope", "thal"]
    return scale(pd.get_dummies(features, columns=nominal, drop_first=True, dtype=float))


def labelled() -> Arrays:
    """The Penn Machine Learning Benchmarks, without classes of under 10 rows."""
    arrays = {}
    for name in LABELLED.split():
        table = pd.read_csv(download(PMLB.format(name)), sep="\t", compression="gzip")
        table = table[table.groupby("target").target.transform("size") >= 10]
        table = table.iloc[cut(len(table), 2000)]
        features = table.drop(columns="target")
        features = features.loc[:, features.nunique() > 1]
        if name == "vowel":
            features = features.iloc[:, -10:]
        if name in ONE_HOT:
            features = pd.get_dummies(features.astype("category"))
        X = features.to_numpy(float)
        arrays[f"{name}/X"] = X if name in ONE_HOT + UNSCALED else scale(X)
        arrays[f"{name}/y"] = codes_of(table.target)
    return arrays


def from_deric(name: str, most: int) -> tuple[Any, Any]:
    """Read a set of deric/clustering-benchmark. Its last column is the class, or "noise"."""
    _, rows = re.split("(?i)@data", download(DERIC.format(name)).read().decode())
    table = pd.read_csv(io.StringIO(rows), header=None, comment="%", dtype=str)
    table = table.iloc[cut(len(table), most)]
    classes = table.iloc[:, -1].str.strip()
    return table.iloc[:, :-1].to_numpy(float), np.where(classes == "noise", -1, codes_of(classes))


def artificial() -> Arrays:
    arrays = {}
    for name in ARTIFICIAL.split():
        arrays[f"{name}/X"], arrays[f"{name}/y"] = from_deric(name, 3000)
    return arrays


def shapes() -> Arrays:
    """Each array ends in the labels of k-means or Ward, whichever is nearer to the classes."""
    arrays = {}
    for name in SHAPES.split():
        X, y = from_deric(name, 5000)
        k = len(set(y[y >= 0]))
        models = KMeans(k, n_init=10, random_state=0), AgglomerativeClustering(k)
        labels = max(
            (model.fit_predict(X) for model in models), key=partial(adjusted_rand_score, y)
        )
        arrays[name] = np.column_stack([X, labels])
    return arrays


def aloi() -> Arrays:
    """Schubert and Zimek's histograms of the Amsterdam Library of Object Images."""
    table = pd.read_csv(download(ALOI), sep=" ", header=None, usecols=range(27), compression="gzip")
    return {"X": np.rint(table.to_numpy() * PIXELS).astype(np.int32)}


def pbmc() -> Arrays:
    """700 blood cells of 10x Genomics (Zheng et al., 2017), as scanpy ships them."""
    import scanpy

    cells = scanpy.datasets.pbmc68k_reduced()
    scanpy.tl.leiden(cells, resolution=0.5)
    types = cells.obs.bulk_labels.to_numpy(str)
    return {"X": cells.obsm["X_pca"], "y": types, "leiden": cells.obs.leiden.to_numpy(int)}


def banking() -> Arrays:
    """The test queries of Banking77 (Casanueva et al., 2020), embedded by all-MiniLM-L6-v2."""
    from sentence_transformers import SentenceTransformer

    table = pd.read_csv(download(BANKING))
    X = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(table.text.tolist())
    return {"X": X.astype(np.float16), "y": codes_of(table.category)}


#: The first seven are prepared as in Sträng and Dinh's experiments.
SOURCES: dict[str, Callable[[], Arrays]] = {
    "ceramic": partial(from_uci, 583, "Part", dropped=("Ceramic Name",)),
    "wine": partial(from_uci, 109, "class"),
    "wdbc": partial(from_uci, 17, "Diagnosis", farthest=2, dropped=("ID",)),
    "customers": partial(from_uci, 292, "Channel", robust_scale, farthest=2),
    "dermatology": partial(from_uci, 33, "class", lambda X: normalize(scale(X))),
    "optdigits": partial(from_uci, 80, "class", farthest=2),
    "heart": partial(from_uci, 145, "heart-disease", with_heart_dummies, farthest=3),
    "letter": partial(from_uci, 59, "lettr", np.asarray),
    "zoo": partial(from_uci, 111, "type", np.asarray, dropped=("animal_name",)),
    **{source.__name__: source for source in (labelled, artificial, shapes, aloi, pbmc, banking)},
}


def fetch(folder: Path | None, name: str) -> Arrays:
    """Return a set's arrays. If they cannot be had, say that it is skipped and return none."""
    if folder is None:
        print(f"Skipped {name}: pass a folder for the data sets.")
        return {}
    path = folder / f"{name}.npz"
    if not path.exists():
        try:
            arrays = SOURCES[name]()
        except (OSError, ImportError) as error:
            print(f"Skipped {name}: {error}")
            return {}
        folder.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(path, **arrays)
    with np.load(path) as stored:
        return dict(stored)


def sets_in(folder: Path | None, collection: str) -> Iterator[tuple[str, Any, Any]]:
    """Yield the name, the rows and the classes of each set in a collection. Noise is -1."""
    arrays = fetch(folder, collection)
    for key in arrays:
        if key.endswith("/X"):
            name = key.removesuffix("/X")
            yield name, arrays[key].astype(float), arrays[f"{name}/y"]


def paper_sets(folder: Path | None) -> Iterator[tuple[str, Published, Arrays]]:
    """Yield the sets of the paper that can be had."""
    for name, published in PAPER.items():
        if arrays := fetch(folder, name):
            yield name, published, arrays
