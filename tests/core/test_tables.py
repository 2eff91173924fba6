"""Tables as people load them: the clean result, or a message with the column and the way out."""

import io
import pickle
import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from oracle import ASW, L, P
from scipy import sparse

import sklearn_silbound as sb
from sklearn_silbound._core.validation import take_rows

X = P[:, 0]
LEVELS = ["lo", "mid", "hi", "top"]
GRADES = pd.Categorical(["lo", "lo", "mid", "hi", "top", "top"], LEVELS, ordered=True)


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


def score(table, labels=L, **params):
    return sb.silhouette_score(table, labels, metric="gower", **params)


def fitted(table, sample_weight=None, **params):
    model = sb.SilhouetteClustering(2, metric="gower", metric_params=params, random_state=0)
    return model.fit(table, sample_weight=sample_weight)


def apart_in_length(first, second):
    return abs(len(first) - len(second))


def arrow_forms(pa, frame):
    """The frame in each container that holds Arrow's types."""
    table = pa.Table.from_pandas(frame)
    return [
        table,
        table.to_batches()[0],
        pa.concat_tables([table[:2], table[2:]]),
        pd.read_parquet(io.BytesIO(frame.to_parquet()), dtype_backend="pyarrow"),
        table.to_pandas(types_mapper=pd.ArrowDtype),
    ]


def test_arrow_keeps_the_order_of_categories(pa):
    frame = pd.DataFrame({"grade": GRADES})
    from_polars = pa.table(pl.DataFrame({"grade": list(GRADES)}, {"grade": pl.Enum(LEVELS)}))
    for table in (frame, from_polars, *arrow_forms(pa, frame)):
        assert score(table) == pytest.approx(0.675, abs=5e-4), type(table)


def test_arrow_chunks_with_orders_of_their_own(pa):
    def table(first_levels):
        first = pd.Categorical(GRADES[:3].tolist(), first_levels, ordered=True)
        return pa.table({"grade": pa.chunked_array([pa.array(first), pa.array(GRADES[3:])])})

    assert score(table(["lo", "mid"])) == pytest.approx(0.675, abs=5e-4)
    with pytest.raises(ValueError, match="column 'grade' of X have different ordered levels"):
        score(table(["mid", "lo"]))


def test_a_null_in_an_arrow_dictionary_is_missing(pa):
    def column(values):
        return pa.chunked_array([pa.array([*values, None]).dictionary_encode()])

    labels = column("aaabb")
    for form in (
        labels,
        labels.chunk(0),
        pa.table({"a": labels}),
        pd.arrays.ArrowExtensionArray(labels),
    ):
        with pytest.raises(ValueError, match=r"missing value .* in row 5"):
            sb.silhouette_score(P, form)
    numbers = column([1, 1, 1, 2, 2])
    with pytest.raises(ValueError, match="sample_weight holds nan in row 5"):
        sb.silhouette_score(P, L, sample_weight=numbers)
    table = pa.table({"x": X, "n": numbers})
    for form in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        with pytest.raises(ValueError, match="NaN in row 5, column 'n'"):
            sb.silhouette_score(form, L)
    frame = pd.DataFrame({"x": X, "town": pd.Categorical([*"aaabb", None])})
    for form in arrow_forms(pa, frame):
        assert score(form) == pytest.approx(score(frame))


def test_arrow_types_of_every_kind(pa):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 2, 7, 8, 9], "Int64"),
            "town": ["a", "a", None, "b", "b", "a"],
            "member": pd.array([True, None, True, False, False, True], "boolean"),
            "day": pd.to_datetime([0, 1, 3, None, 11, 14], unit="D", utc=True),
            "wait": pd.to_timedelta([0, 1, None, 9, 11, 14], unit="s"),
        }
    )
    for table in (pa.table(pl.from_pandas(frame)), *arrow_forms(pa, frame)):
        assert score(table) == pytest.approx(score(frame))
        rows = np.array([5, 0, 2, 3])
        assert_allclose(
            sb.gower_distances(take_rows(table, rows)), sb.gower_distances(frame.iloc[rows])
        )
    words = pa.chunked_array([["cat", "cart", "dog", "dogs"]])
    asw = sb.silhouette_score(words, [0, 0, 1, 1], metric=lambda a, b: len(set(a) ^ set(b)))
    assert asw == pytest.approx(0.856, abs=5e-4)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
@pytest.mark.parametrize("text", ["1", "007", "1.50", "-2", "True", "FALSE", "9007199254740993"])
def test_a_category_that_a_later_batch_holds_as_a_number(read, text):
    for values in ([text] * 3 + ["X"] * 3, ["X"] * 3 + [text] * 3):
        model = fitted(pd.DataFrame({"code": values}))
        batch = read(io.StringIO(f"code\n{text}\n"))
        assert model.predict(batch)[0] == model.labels_[values.index(text)]


@pytest.mark.parametrize(
    ("column", "params", "text"),
    [
        ([1, 1, 1, 2, 2, 2], {"categorical": "code"}, ["1", "2"]),
        (pd.Categorical([1, 1, 1, 2, 2, 2]), {}, ["1.0", " 2"]),
        ([True] * 3 + [False] * 3, {}, ["true", "FALSE"]),
    ],
)
def test_a_category_that_a_later_batch_holds_as_text(column, params, text):
    model = fitted(pd.DataFrame({"code": column}), **params)
    predicted = model.predict(pd.DataFrame({"code": [*text, "X"]}))
    assert predicted[:2].tolist() == model.labels_[[0, 3]].tolist()


@pytest.mark.parametrize(
    ("column", "later", "message"),
    [
        (["1", "01", "X", "X", "Y", "Y"], [1], "holds 1, which may be the category '1' or '01'"),
        (X, ["?"], r"another kind of values than in the fit: '\?', where there were numbers"),
        (["2020-01-01"] * 3 + ["none"] * 3, pd.to_datetime(["2020-01-01"]), "another kind"),
        (GRADES, ["best"], "'best', which has no place among the ordered levels"),
        (["Lund"] * 3 + ["Hue"] * 3, ["LUND"], "'Lund' and 'LUND', which differ only in case"),
    ],
)
def test_later_values_that_cannot_be_matched(column, later, message):
    model = fitted(pd.DataFrame({"code": column}))
    with pytest.raises(ValueError, match=f"Column 'code'.*{message}"):
        model.predict(pd.DataFrame({"code": later}))


def test_a_column_that_was_empty_in_the_fit_takes_any_type():
    model = fitted(pd.DataFrame({"x": X, "note": np.nan}))
    assert model.predict(pd.DataFrame({"x": [12], "note": ["late"]}))[0] == model.labels_[-1]


SPELLINGS = [
    "\uff2cund",
    " Lund ",
    "Lund\xa0",
    "Malmö",
    unicodedata.normalize("NFD", "Malmö"),
    "\ufeffMalmö",
]


@pytest.mark.parametrize(
    "wrap", [list, pd.Categorical, lambda v: pd.Categorical(v, v, ordered=True)]
)
def test_spellings_of_one_category(wrap):
    assert score(pd.DataFrame({"town": wrap(SPELLINGS)})) == 1
    model = fitted(pd.DataFrame({"town": wrap(SPELLINGS)}))
    assert model.predict(pd.DataFrame({"town": ["Malmö  "]}))[0] == model.labels_[-1]


@pytest.mark.parametrize("labels", [SPELLINGS, np.array(SPELLINGS), [1, "1", 1, 2, 2, " 2"]])
def test_spellings_of_one_label(labels):
    assert sb.silhouette_score(P, labels) == pytest.approx(ASW, abs=1e-6)


@pytest.mark.parametrize("slip", ["SMALL", "small."])
def test_a_slip_in_a_word_is_refused(slip):
    words = ["small", slip, "small", "big", "big", "big"]
    with pytest.raises(ValueError, match=f"labels holds 'small' and '{slip}'"):
        sb.silhouette_score(P, words)
    with pytest.raises(ValueError, match=f"Column 'size' of X has the levels 'small' and '{slip}'"):
        score(pd.DataFrame({"size": words}))


def test_letters_as_labels_may_differ_in_case_but_not_be_blank():
    assert sb.silhouette_score(P, list("aaaAAA")) == pytest.approx(ASW, abs=1e-6)
    with pytest.raises(ValueError, match=r"missing value \(blank text\) in row 4"):
        sb.silhouette_score(P, list("aaab b"))


def test_blank_text_is_missing():
    blank = pd.DataFrame({"x": X, "town": ["a", "", "a", "b", " ", "b"]})
    assert score(blank) == score(blank.assign(town=["a", None, "a", "b", None, "b"]))


@pytest.mark.parametrize("wrap", [list, pd.Categorical])
def test_levels_that_differ_only_in_case(wrap):
    table = pd.DataFrame({"unit": wrap(["M", "M", "M", "m", "m", " m"])})
    with pytest.raises(ValueError, match=r"'unit'.*only in case.*'categorical': \['unit'\]"):
        score(table)
    assert score(table, categorical="unit") == 1
    assert score(table.assign(x=X), weights={"unit": 0}) == pytest.approx(ASW, abs=1e-6)


AMOUNTS = """2#-Feb-2020|Feb 2#, 2020|2# février 2020|Friday, February 2#, 2020|2#FEB2020|Feb-2#
|2#-Feb|2020-0#|202#Q1|Q1 202#|0#/2020
|2020年2月2#日|2#. 2. 2020|2020-02-2#T10:00:00Z|12:3#|1:3#:00|9:3# PM
|602# €|€ 602#|$1,02#.50|-$#|USD 1#|1# USD|R$ 1#,50|1 02#,5|(1#)|1#-|\u22121#|'1#|<#|1# %|1#%|1.#e-3
|1# kg|1#kg|1#g|1.#M|1#k|1# m²|1# km/h|2#°C|2#°|# h 30 min|5'#"|# days 04:00:00|3# years"""
CATEGORIES = "Type #|A#|#B|#th|c_#|1#-2#|Q#|# - Poor|Market #|Route # North|v1.#|ISO 900#"


def numbered(pattern):
    return pd.DataFrame({"it": [pattern.replace("#", digit) for digit in "123456"]})


def test_dates_and_amounts_in_text_are_refused():
    for pattern in AMOUNTS.replace("\n", "").split("|"):
        with pytest.raises(ValueError, match="Column 'it' of X holds numbers or dates as text"):
            score(numbered(pattern))
        assert score(numbered(pattern), categorical="it") == 0


def test_categories_with_digits_are_not():
    for pattern in CATEGORIES.split("|"):
        assert score(numbered(pattern)) == 0


@pytest.mark.parametrize("wrap", [list, pd.Categorical, lambda ids: [*ids[:20], *[""] * 4]])
def test_an_id_is_refused(wrap):
    table = pd.DataFrame({"x": np.repeat(X, 4), "id": wrap([f"user{i}" for i in range(24)])})
    labels = np.repeat(L, 4)
    with pytest.raises(ValueError, match=r"Column 'id'.*an ID.*'weights': \{'id': 0\}"):
        score(table, labels)
    clean = score(table[["x"]], labels)
    assert score(table, labels, weights={"id": 0}) == clean
    assert score(table, labels, categorical="id") < clean
    assert score(table[:19], labels[:19]) < clean


class AnnData:
    """Like the real one, it looks like a sequence to NumPy."""

    obsm = None

    def __len__(self):
        return 6

    def __getitem__(self, row):
        raise AssertionError("It was read row by row.")


@pytest.mark.parametrize("metric", ["euclidean", "gower", "precomputed"])
@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pl.DataFrame({"v": np.hstack([P, P])}), r"Column 'v'.*Array.*np.stack"),
        (pl.DataFrame({"v": [{"a": x} for x in X]}), r"Column 'v'.*Struct.*unnest"),
        (pl.DataFrame({"v": P.tolist()}), r"Column 'v'.*lists"),
        (pd.DataFrame({"v": [[x, x] for x in X]}), r"Column 'v'.*lists"),
        (pl.DataFrame({"v": X}).cast(pl.Int128), r"Column 'v'.*Int128.*cast"),
        (pl.LazyFrame({"v": X}), r"X.collect\(\)"),
        (AnnData(), r"adata.obsm\['X_pca'\]"),
        ({"v": X}, r"pd.DataFrame\(X\)"),
    ],
    ids=["Array", "Struct", "List", "lists", "Int128", "lazy", "AnnData", "dict"],
)
def test_containers_that_are_refused(table, message, metric):
    with pytest.raises(ValueError, match=message):
        sb.silhouette_score(table, L, metric=metric)


def test_such_containers_as_other_arguments():
    for value in (pl.Series(L + 1).cast(pl.Int128), pl.LazyFrame({"a": L + 1}), AnnData()):
        with pytest.raises(ValueError, match=r"labels (is a|has the type)"):
            sb.silhouette_score(P, value)
        with pytest.raises(ValueError, match=r"sample_weight (is a|has the type)"):
            sb.silhouette_score(P, L, sample_weight=value)
        with pytest.raises(ValueError, match=r"X (is a|has the type)"):
            sb.SilhouetteBound().fit(P).score_samples(value)


@pytest.mark.parametrize(
    "clusters",
    [
        [[0, 1, 2], [3, 4, 5]],
        [[0, 1], [2, 3, 4, 5]],
        [{0, 1, 2}, {3, 4, 5}],
        {"a": [0, 1, 2], "b": [3, 4, 5]},
        pd.Series([[0, 1], [2, 3, 4, 5]]),
        pl.Series([[0, 1], [2, 3, 4, 5]]),
    ],
)
def test_clusters_as_lists_of_rows(clusters):
    with pytest.raises(ValueError, match=r"one label for each point.*row numbers of each cluster"):
        sb.silhouette_score(P, clusters)


@pytest.mark.parametrize("kind", [sb.SilhouetteClustering, sb.SilhouetteBound])
def test_a_fit_keeps_nothing_of_a_column_of_weight_0(kind):
    private = {
        "name": [f"secret {i}" for i in range(6)],
        "pay": [123456.789, np.inf, 1, 2, 3, 4],
        "born": pd.to_datetime(np.arange(6), unit="D"),
        "grade": GRADES.rename_categories(lambda level: f"secret {level}"),
        "visits": [["secret"]] * 6,
    }
    table = pd.DataFrame({"x": X} | private)
    model = kind(metric="gower", metric_params={"weights": dict.fromkeys(private, 0)})
    model.set_params(random_state=0)
    content = pickle.dumps(model.fit(table))
    assert b"secret" not in content
    assert content == pickle.dumps(model.fit(table.assign(**dict.fromkeys(private, 0))))
    later = model.predict if kind is sb.SilhouetteClustering else model.score_samples
    assert_allclose(later(table), later(table.assign(pay="unknown")))


@pytest.mark.parametrize("kind", [sb.SilhouetteClustering, sb.SilhouetteBound])
@pytest.mark.parametrize(
    ("rows", "metric"),
    [
        (pd.DataFrame({"x": [*X, 12.3456], "town": [*"aaabbb", "secret"]}), "gower"),
        (np.vstack([P, [12.3456]]), "euclidean"),
        (sparse.csr_array(np.vstack([P, [12.3456]])), "euclidean"),
        (["a", "aa", "ab", "bbbbbbb", "bbbbbbbc", "bbbbbbcc", "secret!"], apart_in_length),
    ],
    ids=["table", "dense", "sparse", "objects"],
)
def test_a_fit_keeps_nothing_of_a_row_of_weight_0(kind, rows, metric):
    model = kind(metric=metric, random_state=0).fit(rows, sample_weight=[1] * 6 + [0])
    content = pickle.dumps(model)
    assert b"secret" not in content
    assert np.float64(12.3456).tobytes() not in content
    assert model._keeps(rows)
    if kind is sb.SilhouetteClustering:
        assert model.labels_[-1] == model.labels_[-2] != model.labels_[0]
        assert model.predict(rows).tolist() == model.labels_.tolist()


def test_rows_of_weight_0_raise_no_doubt():
    table = pd.DataFrame({"x": [*X, 5], "town": [*"aaabbb", "A"]})
    assert score(table, [*L, 0], sample_weight=[1] * 6 + [0]) == score(table[:6])


def test_a_table_in_a_list_passes_through_as_it_is():
    rows = [[x, town] for x, town in zip(X, "aaabbb", strict=True)]
    assert sb.SilhouetteBound(metric="gower").fit_transform(rows).tolist() == rows
