"""The benchmarks' downloads, from local files that stand for the sources."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def datasets():
    """The module's own names, so that a test can point them at its files."""
    names = runpy.run_path(Path(__file__).parents[1] / "benchmarks" / "datasets.py")
    return names["fetch"].__globals__


def test_a_missing_set_is_downloaded_prepared_and_kept(datasets, tmp_path):
    table = pd.DataFrame({"ID": range(10), "Diagnosis": ["M", "B"] * 5, "x": [0, 1] * 4 + [0, 50]})
    table.to_csv(tmp_path / "17.csv", index=False)
    datasets["UCI"] = f"{tmp_path.as_uri()}/{{}}.csv"
    arrays = datasets["fetch"](tmp_path / "data", "wdbc")
    assert_allclose(arrays["X"][:, 0], ((table.x - table.x.mean()) / table.x.std(ddof=0))[:9])
    assert arrays["y"].tolist() == [1, 0] * 4 + [1]
    (tmp_path / "17.csv").unlink()
    assert_allclose(datasets["fetch"](tmp_path / "data", "wdbc")["X"], arrays["X"])


def test_both_collections_are_read(datasets, tmp_path):
    (tmp_path / "a.arff").write_text("% note\n@RELATION a\n@DATA\n0,1,x\n2,3,noise\n4,5,x\n")
    table = pd.DataFrame({"c": 1, "f": np.arange(23) % 3, "target": [5, 7] * 10 + [9] * 3})
    table.to_csv(tmp_path / "mushroom.tsv.gz", sep="\t", index=False)
    root = tmp_path.as_uri()
    datasets.update(DERIC=f"{root}/{{}}.arff", ARTIFICIAL="a")
    datasets.update(PMLB=f"{root}/{{}}.tsv.gz", LABELLED="mushroom")
    [(name, X, y)] = datasets["sets_in"](tmp_path, "artificial")
    assert (name, X.tolist(), (y < 0).tolist()) == ("a", [[0, 1], [2, 3], [4, 5]], [0, 1, 0])
    [(_, X, y)] = datasets["sets_in"](tmp_path, "labelled")
    assert X.tolist() == np.eye(3)[np.arange(20) % 3].tolist()
    assert y.tolist() == [0, 1] * 10


def test_a_set_that_cannot_be_had_is_named(datasets, tmp_path, capsys):
    datasets["UCI"] = f"{tmp_path.as_uri()}/{{}}.csv"
    assert datasets["fetch"](tmp_path, "zoo") == datasets["fetch"](None, "letter") == {}
    first, second = capsys.readouterr().out.splitlines()
    assert first.startswith("Skipped zoo")
    assert second.startswith("Skipped letter")
