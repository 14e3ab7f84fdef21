"""The `reference` export, and the data dictionary that goes with it."""

import json
from pathlib import PurePath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.template.loader import render_to_string

from audit.corpus import comparable
from audit.exports.formats import Sheet
from audit.references import SampledPairs
from audit.stats.estimate import Floats, Mask
from coding.models.corpus import Run
from coding.store import Store
from review.models.samples import Sample
from review.strata import stratum_names

MEANINGS = {
    "id": "The narrative's id",
    "question": "The question's name in the codebook",
    "p": "The run's probability that the answer is yes",
    "stratum": "The band of probability that the pair was drawn from, 0 to 5",
    "stratum_size": "Pairs of this question and stratum in the population",
    "inclusion_probability": "Pairs drawn from this question and stratum, over its size",
    "weight": "Pairs of the population that this label stands for; 0 if it is not used",
    "label": "The resolved answer: 1 yes, 0 no, empty if there is none",
    "status": "agreed, ruled, unclear, open, disputed, withheld, excluded, erased or stale",
    "flag": "1 if p is above the sample's threshold, else 0",
    "cluster": "A number shared by the pairs of one narrative, in the coders' random order",
    "question_version": "The version of the question that the sample was drawn under",
    "p_drawn": "The probability, in the sample's own run, that set the stratum",
}
_R_READERS = {
    ".csv": 'read.csv({}, fileEncoding = "UTF-8-BOM")',
    ".tsv": 'read.delim({}, fileEncoding = "UTF-8-BOM")',
    ".parquet": "as.data.frame(arrow::read_parquet({}))",
    ".jsonl": "jsonlite::stream_in(file({}))",
    ".xlsx": "as.data.frame(readxl::read_excel({}, guess_max = 1e6))",
    ".dta": "as.data.frame(haven::read_dta({}))",
}


def reference(sample: Sample, run: Run, deidentified: bool) -> Sheet:
    """With another run, `p` is that run's. The strata stay those of the draw.

    Where it lacks some pairs, the others carry their weight, as they do in its audit.
    """
    pairs = SampledPairs.of(sample)
    table = pairs.table
    if run != sample.run:
        p, scored = _of_run(pairs, run)
        for name, values in (("p", p), ("weight", pairs.weights(scored))):
            column = pa.array(values, from_pandas=True)
            table = table.set_column(table.column_names.index(name), name, column)
    # Numbered as they come: a position would give away the narrative's row in the import.
    cluster = pc.add(pa.array(pairs.position).dictionary_encode().indices, 1)
    versions = np.array([question.version for question in sample.questions])
    table = (
        table.append_column("flag", pc.greater(table["p"], sample.threshold))
        .append_column("cluster", cluster)
        .append_column("question_version", pa.array(versions[pairs.question]))
        .append_column("p_drawn", pa.array(pairs.p))
    )
    meanings = _meanings(sample, run, deidentified)
    return Sheet(len(table), [table.select([*meanings])], meanings)


def _of_run(pairs: SampledPairs, run: Run) -> tuple[Floats, Mask]:
    """Each pair's probability in another run, and whether that run's audit uses it."""
    population, answers = pairs.sample.population, Store(run.study, run)
    answers.rows = population.narratives.rows
    p, usable = np.empty((2, len(pairs.p)))
    for index, name in enumerate(pairs.names):
        own, within = pairs.question == index, ~np.isnan(population.probabilities(name))
        p[own] = answers.take([name], pairs.position[own])[0].to_numpy()
        usable[own] = comparable(answers, name, within)[pairs.position[own]]
    return p, ~np.isnan(usable)


def _meanings(sample: Sample, run: Run, deidentified: bool) -> dict[str, str]:
    left_out = {"id": deidentified, "p_drawn": run == sample.run}
    return {name: meaning for name, meaning in MEANINGS.items() if not left_out.get(name)}


def r_lines(sample: Sample, file_name: str) -> str:
    reader = _R_READERS[PurePath(file_name).suffix.lower()]
    context = {
        "read": reader.format(json.dumps(file_name, ensure_ascii=False)),
        "question": sample.questions[0].name,
    }
    return render_to_string("exports/survey.R", context).strip()


def dictionary(sample: Sample, run: Run, file_name: str, deidentified: bool) -> str:
    """Plain text that lets someone with only the file analyse it rightly."""
    context = {
        "file_name": file_name,
        "sample": sample,
        "run": run,
        "meanings": _meanings(sample, run, deidentified),
        "strata": stratum_names(sample.threshold),
        "r_lines": r_lines(sample, file_name),
    }
    return render_to_string("exports/dictionary.txt", context)
