"""A column of dates, which a table keeps as text, as timestamps."""

import pandas as pd

from netgraph.tables.cells import MISSING, TableError, quoted
from netgraph.tables.values import DATE


def is_day_first(column: pd.Series) -> bool | None:
    """Tell the order of day and month: None if no date depends on it, and an error if in doubt."""
    matches = (DATE.fullmatch(str(text)) for text in column.dropna().unique())
    pairs = {m[0]: (int(m[1]), int(m[3])) for m in matches if m and m[1]}
    orders = {first > second for first, second in pairs.values() if max(first, second) > 12}
    doubtful = [text for text, (first, second) in pairs.items() if first != second]
    if doubtful and len(orders) != 1:
        raise TableError(
            f"{quoted(doubtful[0])} in column {quoted(str(column.name))} could have the day or the "
            "month first. Write the dates with the year first, as in 2024-01-31."
        )
    return True in orders if doubtful else None


def timestamps(column: pd.Series, day_first: bool | None = None) -> pd.Series:
    """Turn a column of dates into timestamps, with NaT where one is missing.

    Parameters
    ----------
    column : pandas.Series
        Text, as `read_table` gives it. Times with a zone become UTC.
    day_first : bool, optional
        Whether 01/02/2024 is in February. By default, the column's other dates must show it.

    Raises
    ------
    TableError
        If a cell is no date, or if the order of day and month is not clear.

    Examples
    --------
    >>> timestamps(pd.Series(["01/02/2024", "13/02/2024"])).dt.month.tolist()
    [2, 2]
    """
    texts = [text for text in column.dropna().unique() if str(text).lower() not in MISSING]
    matches = {text: DATE.fullmatch(str(text)) for text in texts}
    day_first = is_day_first(column) if day_first is None else day_first
    spelled = {text: text if match else None for text, match in matches.items()}
    for text, match in matches.items():
        if match and match[1]:  # With its month in letters, pandas cannot take a date another way.
            day, month = map(int, match.group(1, 3) if day_first else match.group(3, 1))
            name = f"{pd.Timestamp(2000, month, 1).month_name()}" if 1 <= month <= 12 else "?"
            spelled[text] = f"{day} {name} {text[match.end(3) + 1 :]}"
    stamps = pd.to_datetime(
        pd.Series(spelled, dtype=object), format="mixed", errors="coerce", utc=True
    ).dt.tz_localize(None)
    if stamps.isna().any():
        raise TableError(
            f"{quoted(str(stamps.isna().idxmax()))} in column {quoted(str(column.name))} is not a "
            "date. Write it as in 2024-01-31, or leave the cell empty."
        )
    return stamps.reindex(column).set_axis(column.index).rename(column.name)
