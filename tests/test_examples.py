import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

EXAMPLES = Path(__file__).parents[1] / "doc" / "examples"
PRINTS = {
    "wine_search": "3 clusters of 65, 62 and 51 points",
    "survey": "(400 points in 71 rows), Gower distance",
    "embeddings": "40 clusters of",
    "cells": "All 6 clusters are separated by gaps",
    "choose_k": "Euclidean distance after PCA (30 columns)",
    "medoids": "PAMSIL: 3 clusters of",
    "stop_early": "Stopped at k = 5",
    "million": "Estimated from 800",
}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_example(path, capsys, monkeypatch):
    monkeypatch.setattr(pyplot, "show", lambda: pyplot.close("all"))
    runpy.run_path(path)
    assert PRINTS[path.stem] in capsys.readouterr().out
