"""Reading users' files, without Django.

with open_table(path, fields) as table:
    columns = match_columns(table, fields)
    for batch in table.batches(columns):
        p = values.probabilities(batch["p"])
    table.problems.check()
"""

from coding.reading import values
from coding.reading.columns import Field, key, match_columns, suggest_columns
from coding.reading.problems import BadRows, Problems
from coding.reading.table import Batch, Table, open_table

__all__ = [
    "BadRows",
    "Batch",
    "Field",
    "Problems",
    "Table",
    "key",
    "match_columns",
    "open_table",
    "suggest_columns",
    "values",
]
