"""Choosing a table's columns for fitting, and matching them to a model's."""

import numpy as np
import pandas as pd
import pytest

from netgraph.tables.columns import choose_columns, complete_rows, match_columns
from netgraph.tables.reader import TableError


def table_of(*names, text=(), **attrs):
    table = pd.DataFrame({n: ["word"] * 20 if n in text else np.arange(20.0) for n in names})
    table.attrs = attrs
    return table


def unnamed(width, text=()):
    return table_of(*(f"x{n + 1}" for n in range(width)), text=text, named=False)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (table_of("a", "b", "c"), (["a", "b"], ["c"])),
        (table_of("Y", "a", "b"), (["a", "b"], ["Y"])),
        (table_of("a", "TARGET", "b"), (["a", "b"], ["TARGET"])),
        (table_of("a", "b", "site", text=["site"]), (["a"], ["b"])),
        (table_of("index", "a", "b", index_columns=["index"]), (["a"], ["b"])),
    ],
)
def test_defaults(table, expected):
    assert choose_columns(table)[:2] == expected


def test_a_nearly_empty_column_is_used_only_on_request():
    table = table_of("a", "b", "c", "period")
    table.loc[1:, "period"] = np.nan
    table.loc[8:, "b"] = np.nan
    assert choose_columns(table)[:2] == (["a", "b"], ["c"])
    assert choose_columns(table, inputs=["period"])[:2] == (["period"], ["c"])


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["1-2"], ["a", "b"]),
        (["b, A"], ["b", "a"]),
        (["2", "a,b"], ["b", "a"]),
        (["1"], ["1"]),
        (["a,b "], ["a", "b"]),
        (["p,q"], ["p,q"]),
    ],
)
def test_typed_columns(typed, expected):
    assert choose_columns(table_of("a", "b", "1", "p,q", "z"), inputs=typed)[:2] == (
        expected,
        ["z"],
    )


def test_a_series_needs_no_inputs():
    assert choose_columns(table_of("level"), lags=1)[:2] == ([], ["level"])


def test_the_default_target_is_not_a_chosen_input():
    assert choose_columns(table_of("x", "z", "y"), inputs=["x,y"])[:2] == (["x", "y"], ["z"])


@pytest.mark.parametrize(
    ("targets", "inputs", "message"),
    [
        (["nope"], None, "--target 'nope'.*'a', 'site', 'b'"),
        (["0"], None, "within 1-3"),
        (None, ["2-9"], "--inputs '2-9'"),
        (["site"], None, "'site' holds text"),
        (["a"], ["1"], "both"),
        (["a,b"], None, "as an input"),
        (None, ["a,b"], "to be the target"),
    ],
)
def test_bad_choices(targets, inputs, message):
    with pytest.raises(TableError, match=message):
        choose_columns(table_of("a", "site", "b", text=["site"]), targets, inputs)


def test_only_columns_in_use_cost_rows():
    table = pd.DataFrame({"a": [1, np.nan, 3], "b": [1, 2, np.nan], "c": [1, np.inf, 3]})
    assert complete_rows(table, ["a"]).tolist() == [True, False, True]
    assert complete_rows(table, ["a", "b"]).tolist() == [True, False, False]
    with pytest.raises(TableError, match="'c' is infinite in data row 2"):
        complete_rows(table, ["c"])


def test_matching_by_name():
    assert match_columns(table_of("z", "B", "a"), ["a", "b"], ["y"], True, None) == ["a", "B"]
    with pytest.raises(TableError, match=r"needs 't'.*'T', 'a'"):
        match_columns(table_of("T", "a"), ["a", "t"], ["T"], True, None)


TARGET_FIRST = {"inputs": [1, 2], "targets": [0], "width": 3}
ONE_UNUSED = {"inputs": [0, 3], "targets": [1], "width": 4}


@pytest.mark.parametrize(
    ("table", "positions", "expected"),
    [
        (unnamed(2), None, ["x1", "x2"]),
        (unnamed(3), None, ["x1", "x2"]),
        (unnamed(2), TARGET_FIRST, ["x1", "x2"]),
        (unnamed(3), TARGET_FIRST, ["x2", "x3"]),
        (unnamed(2), ONE_UNUSED, ["x1", "x2"]),
        (unnamed(3), ONE_UNUSED, ["x1", "x3"]),
        (unnamed(4, text=["x3"]), ONE_UNUSED, ["x1", "x4"]),
        (unnamed(3, text=["x1"]), None, ["x2", "x3"]),
        (table_of("index", "p", "q", index_columns=["index"]), None, ["p", "q"]),
    ],
)
def test_matching_by_position(table, positions, expected):
    assert match_columns(table, ["x1", "x2"], ["y"], False, positions) == expected


@pytest.mark.parametrize(
    ("width", "positions", "message"),
    [(5, None, "has 5 columns"), (2, {"inputs": [1, 0], "targets": [2], "width": 3}, "order")],
)
def test_doubtful_positions_are_refused(width, positions, message):
    with pytest.raises(TableError, match=message):
        match_columns(unnamed(width), ["a", "b"], ["y"], True, positions)
