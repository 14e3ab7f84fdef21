"""Reads one JSON object a line.

PyArrow's reader stops where a key changes type, as an id does from 123 to "A7", and takes text
for timestamps. So each line is parsed alone, and nested values are passed on as JSON text.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from coding.reading.columns import key
from coding.reading.problems import Problems
from coding.reading.source import Part, column_array


class JsonLines:
    def __init__(
        self, first: str, blocks: Iterator[str], known: Collection[str], problems: Problems
    ) -> None:
        self.blocks, self.known, self.problems, self.row = blocks, known, problems, 0
        self.first = self._objects(first)
        self.header = list(dict.fromkeys(chain.from_iterable(self.first.values())))
        if not self.header:
            problems.check()

    def parts(self, wanted: Sequence[int]) -> Iterator[Part]:
        names, seen = [self.header[index] for index in wanted], set(self.header)
        for objects in chain([self.first], map(self._objects, self.blocks)):
            for name in set().union(*objects.values()) - seen:
                seen.add(name)
                if key(name) in self.known:
                    row = next(row for row in objects if name in objects[row])
                    cause = "This key is not in the first lines. Add it to line 1, as null."
                    self.problems.add_one(row, cause, name)
            columns = [
                column_array([item.get(name) for item in objects.values()]) for name in names
            ]
            yield np.fromiter(objects, np.int64), columns

    def _objects(self, block: str) -> dict[int, dict[str, Any]]:
        objects = {}
        for line in block[:-1].split("\n"):
            self.row += 1
            try:
                item = json.loads(line)
            except ValueError, RecursionError:
                item = None
            if isinstance(item, dict):
                objects[self.row] = item
            elif line.strip():
                self.problems.add_one(
                    self.row, "JSON Lines has one whole JSON object on each line."
                )
        return objects
