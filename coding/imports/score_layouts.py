"""The layouts in which a file can give probabilities, each parsed into a run's columns."""

import json
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coding.errors import Refusal
from coding.imports.importing import ID, Importing
from coding.imports.random_rows import RANDOM, random_marks
from coding.reading import Batch, Field, key, values
from coding.reading.problems import Rows
from coding.scoring.answers import BadAnswer, Question, Questions, columns, options, read_answers

# Rows of one file that give the same columns: a name for them, their numbers, and the columns.
Part = tuple[str, Rows, dict[str, pa.Array]]


def score_fields(questions: Questions) -> list[Field]:
    answers = [
        Field(f"answer_{name}", (f"raw {name}|score {name}", name))
        for name, question in questions.items()
        if options(question)
    ]
    return [
        ID,
        *(Field(f"p_{name}", (f"p {name}|{name}",)) for name in columns(questions)),
        *answers,
        Field("question", ("question|variable",)),
        Field("option", ("option|level",)),
        Field("p", ("p|probability|prob", "score|value")),
        Field("answers"),
        Field("model", ("model|model id",)),
        RANDOM,
    ]


class Layout:
    """Wide (a column for each question), long (a row for each pair) or raw responses."""

    def __init__(self, importing: Importing, questions: Questions) -> None:
        self.importing, self.questions = importing, questions
        found = importing.columns
        self.wide = [name for name in columns(questions) if f"p_{name}" in found]
        spread = {name.partition(":")[0] for name in self.wide}
        self.flat = [name for name in questions if f"answer_{name}" in found and name not in spread]
        self.long = "question" in found and "p" in found
        self.raw = "answers" in found
        layouts = self.long + self.raw + bool(self.wide or self.flat)
        if layouts > 1:
            raise Refusal(
                f"{importing.table.name} gives probabilities in two ways, such as a column for a "
                "question and the columns `question` and `p`. Leave one of them out."
            )
        if not layouts:
            raise Refusal(
                f"{importing.table.name} has no probabilities for this codebook. It needs columns "
                f"such as p_{next(iter(questions))}, or the columns `question` and `p`."
            )
        if self.flat:
            importing.notes.append(
                f"For {', '.join(self.flat)} the file has the model’s answer and not each "
                "option’s probability, so the answer is stored as certain."
            )
        self.unanswered = 0
        self.strange: set[str] = set()

    def header(self, column: str) -> str:
        """The file's column that a run's column comes from."""
        names = (column, "p" if self.long else "answers", f"p_{column}")
        flat = self.importing.columns.get(f"answer_{column.partition(':')[0]}", "")
        found = self.importing.columns
        return next((found[n] for n in names[column != "random" :] if n in found), flat)

    def parts(self, batch: Batch) -> Iterator[Part]:
        common = {"id": values.ids(batch["id"])}
        if "random" in batch.cells:
            common["random"] = random_marks(batch["random"])
        if self.long:
            p, names = values.probabilities(batch["p"]), self._named_columns(batch)
            for name in filter(None, names.unique().to_pylist()):
                own = pc.equal(names, name).fill_null(False)
                found = {field: array.filter(own) for field, array in {**common, name: p}.items()}
                yield name, batch.rows[np.asarray(own)], found
        elif self.raw:
            answered, found = self._responses(batch["answers"])
            if answered.any():
                common = {field: array.filter(answered) for field, array in common.items()}
                yield "", batch.rows[answered], common | found
        else:
            common |= {name: values.probabilities(batch[f"p_{name}"]) for name in self.wide}
            for name in self.flat:
                common |= _from_answer(batch[f"answer_{name}"], name, self.questions[name])
            yield "", batch.rows, common

    def _named_columns(self, batch: Batch) -> pa.Array:
        cells, known = batch["question"], columns(self.questions)
        given = values.strings(cells.array)
        if "option" in batch.cells:
            given = pc.binary_join_element_wise(given, values.strings(batch["option"].array), ":")
        meanings = {key(f"p {name}"): name for name in known} | {key(name): name for name in known}
        encoded = given.dictionary_encode()
        spelled = encoded.dictionary.to_pylist()
        named = [word if word in known else meanings.get(key(word)) for word in spelled]
        names = pa.array(named, pa.string()).take(encoded.indices)
        cells.reject(names.is_null(), "is not a presence question, or a question with its option.")
        return names

    def _responses(self, cells: values.Cells) -> tuple[np.ndarray, dict[str, pa.Array]]:
        answered, read = np.zeros(len(cells.rows), bool), []
        for index, text in enumerate(values.strings(cells.array).to_pylist()):
            try:
                answers = json.loads(text or "{}")
                if not isinstance(answers, Mapping):
                    raise BadAnswer("it does not hold answers by question")
                asked = {n: q for n, q in self.questions.items() if answers.get(n) is not None}
                self.strange |= answers.keys() - self.questions.keys()
                if asked:
                    read.append(read_answers(answers, asked))
                    answered[index] = True
                else:
                    self.unanswered += 1
            except (ValueError, RecursionError) as error:
                cause = str(error) if isinstance(error, BadAnswer) else "it is not JSON"
                row = int(cells.rows[index])
                cells.problems.add_one(row, f"{cause[0].upper()}{cause[1:]}.", cells.column)
        schema = pa.schema(dict.fromkeys(columns(self.questions), pa.float64()))
        table = pa.RecordBatch.from_pylist(read, schema)
        return answered, dict(zip(schema.names, table.columns, strict=True))


def _from_answer(cells: values.Cells, name: str, question: Question) -> dict[str, pa.Array]:
    """A chosen option as certain. A score between two levels is shared so as to keep its mean."""
    listed = options(question)
    if question["type"] == "choice":
        meanings = {option.casefold(): float(index) for index, option in enumerate(listed)}
        level = values.lookup(cells, meanings, pa.float64(), f"is not an option of {name}.")
    else:
        level, top = values.numbers(cells), len(listed) - 1
        outside = pc.or_(pc.less(level, 0.0), pc.greater(level, float(top)))
        cells.reject(outside, f"is not a score from 0 to {top}.")
    at = level.to_numpy(zero_copy_only=False)
    return {
        f"{name}:{option}": pa.array(np.maximum(0, 1 - abs(at - index)).round(12), from_pandas=True)
        for index, option in enumerate(listed)
    }
