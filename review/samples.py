"""Planning an audit sample, drawing it and topping it up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Max

from coding.codebooks import current_codebook, presence_questions
from coding.errors import Refusal
from coding.events import log_event
from coding.models.corpus import Narrative, Run
from coding.models.studies import Question, Study
from coding.narratives import narrative_ids
from coding.runs import Population
from coding.store import Store
from review.batches import enqueue, study_pace
from review.models.samples import Draw, Sample
from review.models.work import Batch
from review.pace import Ints, Pace
from review.sampling import Lines, Pairs, allocate, choose_seed, line_up, set_by_hand, shuffled


@dataclass(frozen=True)
class Plan:
    """What a draw would do. Arrays are by question and stratum; `counts` includes `existing`."""

    study: Study
    run: Run
    population: Population
    questions: list[Question]
    seed: int
    lines: Lines
    pace: Pace
    counts: Ints
    existing: Ints
    tops_up: Sample | None

    @cached_property
    def pairs(self) -> Pairs:
        """Those that the draw adds."""
        return self.lines.take(self.counts, self.existing)

    @property
    def hours(self) -> float:
        return self.pace.hours(self.pairs.position)

    @property
    def narratives(self) -> int:
        return len(np.unique(self.pairs.position))


def find_sample(study: Study, number: int | None = None) -> Sample:
    """The sample of this number, or the latest."""
    samples = {s.number: s for s in Sample.objects.filter(study=study).order_by("number")}
    if not samples:
        raise Refusal(f"{study.slug} has no sample yet. Draw one first.")
    if number is not None and number not in samples:
        raise Refusal(f"{study.slug} has no sample {number}. Its latest is {max(samples)}.")
    return samples[number or max(samples)]


def scored_questions(run: Run, scores: Store) -> list[Question]:
    """Those that can be sampled or routed from this run."""
    questions = [q for q in presence_questions(scores.study) if q.name in scores.names]
    if not questions:
        raise Refusal(f"Run “{run.name}” has no probabilities for any presence question.")
    return questions


def plan_draw(
    *,
    study: Study,
    run: Run,
    hours: float | None = None,
    counts: Sequence[int] | Mapping[str, Sequence[int]] | None = None,
    seed: int | None = None,
) -> Plan:
    """Plan for some coder-hours, or for counts per stratum (alike for all, or by question).

    The plan tops up the latest sample with the same run, population, questions and threshold,
    unless it is given another seed.
    """
    population = Population(study, run)
    questions = scored_questions(run, population.scores)
    sample = _sample_to_top_up(study, run, population, questions, seed)
    seed = sample.seed if sample else choose_seed(seed)
    lines = _lines(population, questions, seed, study.threshold)
    existing = np.array(sample.counts) if sample else None
    if sample:
        lines = lines.without(_excluded(sample))

    pace, names = study_pace(study), [question.name for question in questions]
    if isinstance(counts, Mapping):
        if set(counts) != set(names) or len({len(row) for row in counts.values()}) > 1:
            raise Refusal(f"Give a count for each stratum of each of: {', '.join(names)}.")
        totals = set_by_hand(lines, [counts[name] for name in names], names, existing)
    elif counts is not None:
        totals = set_by_hand(lines, counts, names, existing)
    elif hours is not None:
        totals = allocate(lines, hours, pace, existing)
    else:
        raise Refusal("Give the coder-hours to spend, or the counts to draw.")
    before = np.zeros_like(totals) if existing is None else existing
    return Plan(study, run, population, questions, seed, lines, pace, totals, before, sample)


def draw(*, plan: Plan, actor: User | None) -> Sample:
    study = plan.study
    # Reading the texts is the slow part, and needs no lock.
    narrative_ids(study, np.unique(plan.pairs.position).tolist())
    with transaction.atomic():
        study.lock()
        now = _sample_to_top_up(study, plan.run, plan.population, plan.questions, plan.seed)
        if now != plan.tops_up or (now and now.counts != plan.existing.tolist()):
            raise Refusal("Someone else has just drawn from this run. Look at that sample first.")
        sample = now or _new_sample(plan)
        _add(sample, plan.population, plan.pairs)
        sample.counts = plan.counts.tolist()
        sample.hours.append(plan.hours)
        sample.save()
        _draw_next_in_line(sample, plan.population, plan.lines)
        detail = (
            f"{sample}: {len(plan.pairs.position):,} pairs of {plan.run.name}, seed {plan.seed}"
        )
        log_event(study, actor, "topped up a sample" if now else "drew a sample", detail)
    return sample


def replace_excluded(*, narrative: Narrative) -> None:
    """Draw the next in line for each sampled pair of a narrative that has been excluded."""
    for sample in Sample.objects.filter(draw__pair__narrative=narrative).distinct():
        population = sample.population
        lines = _lines(population, sample.questions, sample.seed, sample.threshold)
        with transaction.atomic():
            sample.study.lock()
            sample.refresh_from_db()
            _draw_next_in_line(sample, population, lines)


def _draw_next_in_line(sample: Sample, population: Population, lines: Lines) -> None:
    """For each excluded pair. The next may have been excluded earlier, and so gives way in turn."""
    while excluded := _excluded(sample):
        whole = lines.without(excluded).take(sample.counts)
        drawn = set(sample.draw_set.values_list("pair__narrative__position", "pair__question"))
        keys = zip(whole.position.tolist(), whole.question, strict=True)
        new = np.array([(at, sample.question_ids[q]) not in drawn for at, q in keys], bool)
        if not new.any():
            return
        _add(
            sample, population, Pairs(whole.position[new], whole.question[new], whole.stratum[new])
        )


def _lines(population: Population, questions: list[Question], seed: int, threshold: float) -> Lines:
    columns = (population.probabilities(question.name) for question in questions)
    return line_up(columns, seed=seed, threshold=threshold)


def _excluded(sample: Sample) -> set[int]:
    gone = sample.draw_set.filter(pair__narrative__status=Narrative.Status.EXCLUDED)
    return set(gone.values_list("pair__narrative__position", flat=True))


def _sample_to_top_up(
    study: Study, run: Run, population: Population, questions: list[Question], seed: int | None
) -> Sample | None:
    def fingerprint(of: Population) -> list[object]:
        scores = [of.scores.blocks.get(name) for name in ["random", *(q.name for q in questions)]]
        return [*scores, of.narratives.blocks.get("empty"), of.narratives.blocks.get("random")]

    for sample in Sample.objects.filter(run=run, threshold=study.threshold).order_by("-number"):
        same_design = seed in (None, sample.seed) and sample.questions == questions
        if same_design and fingerprint(sample.population) == fingerprint(population):
            return sample
    return None


def _new_sample(plan: Plan) -> Sample:
    study = plan.study
    number = Sample.objects.filter(study=study).count() + 1
    sample = Sample.objects.create(
        study=study,
        number=number,
        run=plan.run,
        codebook=current_codebook(study),
        batch=Batch.objects.create(study=study, name=f"Sample {number}", purpose="sample"),
        seed=plan.seed,
        threshold=plan.lines.threshold,
        question_ids=[question.pk for question in plan.questions],
        sizes=plan.lines.sizes.tolist(),
        counts=plan.counts.tolist(),
    )
    plan.population.pin(sample.pin)
    return sample


def _add(sample: Sample, population: Population, pairs: Pairs) -> None:
    first = sample.draw_set.aggregate(last=Max("order", default=-1))["last"] + 1
    narratives = shuffled(pairs.position, seed=sample.seed, top_up=first)
    order = {position: first + at for at, position in enumerate(narratives.tolist())}
    p = np.empty(len(pairs.position))
    for index, question in enumerate(sample.questions):
        own = pairs.question == index
        p[own] = population.scores.take([question.name], pairs.position[own])[0].to_numpy()

    question_ids = np.array(sample.question_ids)[pairs.question]
    keys = list(zip(pairs.position.tolist(), question_ids.tolist(), strict=True))
    in_order = sorted(keys, key=lambda key: order[key[0]])
    ids = enqueue(batch=sample.batch, wanted=in_order, seed=sample.seed)
    Draw.objects.bulk_create(
        Draw(sample=sample, pair_id=ids[key], p=value, stratum=stratum, order=order[key[0]])
        for key, value, stratum in zip(keys, p.tolist(), pairs.stratum.tolist(), strict=True)
    )
