"""What an audit needs to know of the whole population. Columns are read one at a time."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from audit.references import SampledPairs
from audit.stats.budget import Flags
from audit.stats.coded import AgainstField, against_field
from audit.stats.estimate import Floats, Ints, Mask
from audit.stats.landscape import Landscape
from audit.stats.uncoded import CodedField
from coding.charts import landscape_counts
from coding.models.corpus import Run
from coding.progress import Progress
from coding.runs import Population
from coding.store import Store
from review.strata import stratify

MOST_GROUPS = 30
UNKNOWN = "Unknown or other"


@dataclass
class Scores:
    """One run: `p` for each reached pair of the sample, and a summary of each question."""

    p: Floats
    population: list[Landscape] = field(default_factory=list)


class Corpus:
    """The sample's frozen population, with today's coded fields, years, severities and runs.

    Those often arrive after the draw, and play no part in it.
    """

    def __init__(self, pairs: SampledPairs, run: Run, progress: Progress) -> None:
        sample = pairs.sample
        population, study, threshold = sample.population, sample.study, sample.threshold
        position, question = pairs.position[pairs.reached], pairs.question[pairs.reached]
        runs = Run.objects.filter(study=study).exclude(pk=sample.run_id).order_by("pk")
        narratives, others = Store(study), {other: Store(study, other) for other in runs}
        for store in (narratives, *others.values()):
            store.rows = population.narratives.rows

        fullest = pairs.names[np.argmax(np.sum(sample.sizes, axis=1))]
        scored = ~np.isnan(population.probabilities(fullest))
        years = narratives.read("year")
        self.years, year = _groups(years, scored)
        self.severities, severity = _groups(narratives.read("severity"), scored)
        self.year, self.severity = year[position], severity[position]
        self.coded = np.full(len(position), np.nan)
        self.scores = {each: Scores(self.coded.copy()) for each in (sample.run, *others)}
        self.flags: list[Flags] = []
        self.landscapes: dict[str, list[int]] = {}
        self.fields: dict[str, CodedField] = {}
        self.field_populations: list[Landscape] = []
        self.against_fields: dict[str, AgainstField] = {}

        self.size = int(scored.sum())
        self.stands_for, self.scale = _scaling(population, fullest, self.size)
        distinct_years = pc.count_distinct(years.filter(pa.array(scored))).as_py()
        self.duration = study.corpus_years or distinct_years or None

        for q, name in enumerate(pairs.names):
            progress(q / len(pairs.names), "Reading the probabilities")
            own = question == q
            audited = drawn = population.probabilities(name)
            stratum = stratify(drawn, threshold)
            for each, scores in self.scores.items():
                p = comparable(others[each], name, stratum >= 0) if each in others else drawn
                scores.p[own] = p[position[own]]
                scores.population.append(Landscape.of(p, threshold, stratum))
                audited = p if each == run else audited
            flagged = np.flatnonzero(audited > threshold)
            self.flags.append(Flags(flagged.astype(np.int32), audited[flagged]))
            self.landscapes[name] = landscape_counts(audited)
            self.field_populations.append(Landscape.of(np.empty(0), threshold))
            if f"coded_{name}" in narratives.names:
                coded = narratives.numbers(f"coded_{name}")
                self.field_populations[q] = Landscape.of(coded, threshold, stratum)
                self.coded[own] = coded[position[own]]
                self.against_fields[name] = against_field(audited, coded, threshold)
                self.fields[name] = CodedField.of(
                    drawn,
                    coded,
                    year,
                    severity,
                    years=len(self.years),
                    severities=len(self.severities),
                    threshold=threshold,
                )


def comparable(run: Store, question: str, population: Mask) -> Floats:
    """Another run's probabilities within the population, less any that it chose to score."""
    p = np.where(population, run.numbers(question), np.nan)
    partial = "random" in run.names and np.isnan(p[population]).any()
    # A screen's hits are no random part of a stratum. A run of the sample has no random rows.
    if partial and (random := run.mask("random")).any():
        p[~random] = np.nan
    return p


def _scaling(population: Population, question: str, scored: int) -> tuple[int | None, float]:
    """The larger corpus that the scored narratives stand for, if any, and the factor up to it."""
    narratives, run = population.narratives, population.scores
    empty = narratives.numbers("empty")
    random = narratives.mask("random") if "random" in narratives.names else ~np.isnan(empty)
    readable = random & (empty == 0)
    if size := narratives.study.corpus_size:
        # Empty narratives are part of the corpus, and nothing is counted in them.
        return size, float(size * readable.sum() / random.sum() / scored)
    # A run that marks random rows and scores every narrative belongs to an enriched study.
    if "random" in run.names and np.isnan(run.numbers(question)[readable]).mean() > 0.01:
        return int(readable.sum()), float(readable.sum() / scored)
    return None, 1.0


def _groups(column: pa.ChunkedArray, eligible: Mask) -> tuple[list[str], Ints]:
    """The population's commonest values in order, and each row's index among them."""
    counts = pc.value_counts(column.filter(pa.array(eligible)).drop_null())
    commonest = pc.array_sort_indices(counts.field("counts"), order="descending")[:MOST_GROUPS]
    values = counts.field("values").take(commonest).sort()
    index = pc.index_in(column, value_set=values).fill_null(len(values)).to_numpy().astype(np.int8)
    labels = [str(value) for value in values.to_pylist()]
    if (index[eligible] == len(values)).any():
        labels.append(UNKNOWN)
    return labels, index.clip(max=len(labels) - 1)
