"""Runs of the `keywords` and `learned` scorers, which stream over the study's text."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coding.errors import Refusal
from coding.models.scoring import Scoring
from coding.progress import Progress
from coding.scoring import learned
from coding.scoring.keywords import Keywords, families
from coding.scoring.publishing import Stretch, publish
from coding.scoring.scorer import Scorer
from coding.scoring.targets import targets
from coding.store import Store

BLOCKS_AT_ONCE = 4


def score_offline(scoring: Scoring, progress: Progress) -> None:
    narratives = Store(scoring.study)
    plan = targets(scoring, narratives)
    scoring.row.update(wanted=plan.wanted.sum(), left=plan.missing.sum())
    if not plan.missing.any():
        return
    scorer: Scorer
    if scoring.scorer == Scoring.Scorer.KEYWORDS:
        scorer, done = Keywords(families(scoring.questions)), 0.0
    else:
        scorer, done = _train(scoring, narratives, _part(progress, 0, 0.6)), 0.6
    scored = _scan(scorer, narratives, plan.missing, _part(progress, done, 1), "Scoring")
    publish(scoring, narratives, scored)
    scoring.row.update(left=0)


def _part(progress: Progress, start: float, end: float) -> Progress:
    return lambda share, step: progress(start + share * (end - start), step)


def _scan(
    scorer: Scorer, narratives: Store, wanted: NDArray[np.bool_], progress: Progress, step: str
) -> Iterator[Stretch]:
    first = 0
    for table in narratives.scan(["text"], BLOCKS_AT_ONCE):
        progress(first / narratives.rows, step)
        if (keep := wanted[first : first + len(table)]).any():
            for scored in scorer.score(table["text"].filter(keep).combine_chunks()):
                yield first + np.flatnonzero(keep), scored.values
        first += len(table)


def _train(scoring: Scoring, narratives: Store, progress: Progress) -> learned.Learned:
    """From coded fields or keyword hits. No verdict or ruling is ever read."""
    has_text = narratives.numbers("empty") == 0
    # A question that only later narratives were scored on would speak for them alone.
    begun = Store(scoring.study, scoring.run).names if scoring.run else scoring.questions
    questions = {name: question for name, question in scoring.questions.items() if name in begun}
    names = list(questions)
    labels = {name: np.full(narratives.rows, -1, np.int8) for name in names}
    from_keywords = {} if scoring.train_on == "coded" else families(questions)
    for name in names if scoring.train_on != "keywords" else ():
        coded = narratives.numbers(f"coded_{name}")
        known = has_text & ~np.isnan(coded)
        if np.bincount(coded[known].astype(int), minlength=2).min() >= learned.MIN_EXAMPLES:
            labels[name][known] = coded[known]
            from_keywords.pop(name, None)
    if from_keywords:
        finding = _part(progress, 0, 0.5), "Finding keywords"
        for positions, hits in _scan(Keywords(from_keywords), narratives, has_text, *finding):
            for name, hit in hits.items():
                labels[name][positions] = hit

    some = np.random.default_rng(0).choice(np.flatnonzero(has_text), 100)
    length = pc.mean(pc.binary_length(_texts(narratives, some))).as_py()
    models, notes = {}, []
    for done, name in enumerate(names):
        progress(0.5 + done / len(names) / 2, f"Learning {name}")
        source = "keyword hits" if name in from_keywords else "its coded field"
        try:
            examples = learned.choose_examples(labels[name], length)
            texts = _texts(narratives, examples.rows)
            models[name] = learned.train(texts, examples, from_keywords.get(name))
            notes.append(f"{name}: learned from {source} ({(labels[name] == 1).sum():,} yes).")
        except learned.TooFewExamples as reason:
            notes.append(f"{name}: not scored, since {reason} in {source}.")
    if not models:
        raise Refusal("Nothing could be learned. " + " ".join(notes))
    scoring.row.update(notes=notes)
    return learned.Learned(models)


def _texts(narratives: Store, positions: NDArray[np.intp]) -> pa.Array:
    return narratives.take(["text"], positions)["text"].combine_chunks()
