import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from aggregation import aggregate_table
from spans import InputError

TEXTS = {1: "Ann  flew to São Paulo.", 2: "Nothing here.", 3: "我去北京了"}
MARKS = [
    *((1, worker, 0, 3, "PER") for worker in "abc"),
    (1, "a", 13, 22, "LOC"),
    (1, "b", 12, 22, "LOC"),  # With the space before it, as a mouse selects.
    (1, "c", 13, 20, "LOC"),  # Cut short inside a word.
    (2, "a", 0, 7, "PER"),
    *((2, worker, None, None, None) for worker in "bcdef"),
    *((3, worker, 2, 4, "LOC") for worker in "ab"),
]
COLUMNS = ["task", "worker", "start", "end", "label"]
EXPECTED = [[1, 0, 3, "PER", "Ann"], [1, 13, 22, "LOC", "São Paulo"], [3, 2, 4, "LOC", "北京"]]


@pytest.mark.parametrize("prepare", [pd.DataFrame.copy, pd.DataFrame.convert_dtypes])
def test_a_dataframe_goes_in_and_one_comes_out(prepare):
    silver = aggregate_table(prepare(pd.DataFrame(MARKS, columns=COLUMNS)), pd.Series(TEXTS))
    assert silver.drop(columns="probability").to_numpy().tolist() == EXPECTED
    assert silver["probability"].between(0.5, 1).all()


def test_a_mark_stands_unless_the_table_says_that_others_saw_its_text():
    marks = pd.DataFrame(MARKS, columns=COLUMNS).dropna()
    assert "Nothing" in aggregate_table(marks, TEXTS)["text"].tolist()


def test_columns_may_have_other_names_and_hold_the_text():
    marks = pd.DataFrame(MARKS, columns=["id", "who", "start", "end", "label"])
    marks["body"] = marks["id"].map(TEXTS)
    silver = aggregate_table(marks, columns={"task": "id", "worker": "who", "text": "body"}, experts=["c"])
    assert silver[["id", "body"]].to_numpy().tolist() == [[1, "Ann"], [1, "São Pau"], [3, "北京"]]


def test_text_cells_records_and_empty_rows_give_the_same_silver():
    marks = pd.DataFrame([*MARKS, [None] * 5], columns=COLUMNS)
    as_text = marks.convert_dtypes().astype({"start": "string", "end": "string"})
    for given in marks, marks.to_dict("records"), as_text:
        silver = pd.DataFrame(aggregate_table(given, TEXTS))
        assert silver.drop(columns="probability").to_numpy().tolist() == EXPECTED


def test_numbers_as_workers_and_labels_survive_empty_cells():
    rows = [(1, 1.0, 0, 3, 7), (1, 2.0, 0, 3, 7), (1, 3.0, 5, 9, 0), (2, 1.0, None, None, None)]
    silver = aggregate_table(pd.DataFrame(rows, columns=COLUMNS), TEXTS, experts=[3])
    assert silver[["text", "label"]].to_numpy().tolist() == [["flew", 0]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"experts": "zz"}, 'expert "zz" is not among'),
        ({"columns": {"label": "Tag"}}, 'no column "Tag"'),
        ({"columns": {"doc": "task"}}, '"doc" in columns'),
        ({"texts": ["Ann left."]}, "texts must map"),
        ({"texts": {}}, "row 20: there is no text"),
    ],
)
def test_a_mistake_that_would_change_the_result_is_refused(options, message):
    marks = pd.DataFrame(MARKS[:1], columns=COLUMNS, index=[20])
    with pytest.raises(InputError, match=message):
        aggregate_table(marks, **{"texts": TEXTS} | options)


def test_an_empty_table_gives_an_empty_one():
    assert aggregate_table(pd.DataFrame(columns=COLUMNS), {}).shape == (0, 6)


def test_dicts_work_without_pandas():
    program = """
import sys; sys.modules["pandas"] = None
from aggregation import aggregate_table
print(aggregate_table([{"task": 1, "worker": 1, "start": 2, "end": 6}], {1: "A wolf"})[0]["text"])"""
    assert (
        subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout == b"wolf\n"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"worker": None}, '"worker" is empty'),
        ({"task": 9}, "no text for 9"),
        ({"end": 99}, "runs past"),
        ({"start": 3, "end": 5}, "covers none"),
        ({"end": None}, "whole numbers"),
        ({"start": 0.5}, "whole numbers"),
        ({"start": None, "end": None}, 'has no "start"'),
    ],
)
def test_a_bad_row_is_named(change, message):
    row = {"task": 1, "worker": "a", "start": np.int64(0), "end": np.int32(3), "label": "PER"}
    with pytest.raises(InputError, match=f"row 1: .*{message}"):
        aggregate_table([row, row | change], TEXTS)
