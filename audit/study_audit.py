"""Everything that is computed for a sample: the audit of one run, and what the study adds to it."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np

from audit.corpus import Corpus, Scores
from audit.recalibrated import rescored
from audit.references import SampledPairs
from audit.stats.added import added_counts
from audit.stats.analysis import Json, analyse, covers, plain
from audit.stats.coded import against_coders
from audit.stats.comparison import as_run, compare
from audit.stats.maps import Map
from audit.stats.planning import top_up_gains
from audit.stats.reference import MISSING, Reference
from coding.codebooks import parse_questions
from coding.errors import Refusal
from coding.models.corpus import Run
from coding.models.studies import Codebook
from coding.progress import Progress
from review.batches import study_pace
from review.models.samples import Sample
from review.strata import stratum_names

TOP_UP_HOURS = 2


def audit_sample(pairs: SampledPairs, run: Run, target: float, progress: Progress) -> Json:
    def stage(start: float, end: float) -> Progress:
        return lambda share, step: progress(start + (end - start) * share, step)

    sample, corpus = pairs.sample, Corpus(pairs, run, stage(0, 0.4))
    drawn = pairs.reference(with_population=False)
    drawn = replace(drawn, population=tuple(corpus.scores[sample.run].population))
    scored = {each: ~np.isnan(scores.p) for each, scores in corpus.scores.items()}
    if not any(part.count.any() for part in corpus.scores[run].population):
        raise Refusal(f"Run “{run.name}” has no probabilities for the questions of {sample}.")

    def reference_of(each: Run, keep: np.ndarray) -> Reference:
        scores, kept = corpus.scores[each], drawn.subset(keep)
        return kept if each == sample.run else as_run(kept, scores.p[keep], scores.population)

    reference = reference_of(run, scored[run])
    populations = zip(corpus.scores[run].population, drawn.sizes.sum(axis=1), strict=True)
    whole = all(covers(part, size) for part, size in populations if part.count.any())
    results = analyse(
        reference,
        target=target,
        flags=corpus.flags if whole else None,
        scale=corpus.scale / (corpus.duration or 1),
        progress=stage(0.4, 0.75),
    )
    for name, counts in corpus.landscapes.items():
        results["questions"][name]["landscape"] = counts
        if not any(counts):
            _explain(results["questions"][name], "The run has not scored this question.")
    blocks = [*results["questions"].values(), results["overall"]]

    for other in corpus.scores:
        if other != run and (both := scored[run] & scored[other]).any():
            progress(0.75, f"Comparing with {other.name}")
            each, overall = compare(reference_of(run, both), reference_of(other, both))
            for block, comparison in zip(blocks, [*each, overall], strict=True):
                if comparison.labels:
                    block.setdefault("runs", {})[other.name] = plain(comparison)

    if corpus.fields:
        progress(0.85, "Counting what narratives add")
        _add_coded_fields(results, corpus, drawn, reference, scored[run], run == sample.run)
    progress(0.95, "Planning a top-up")
    gains = (
        top_up_gains(drawn, study_pace(sample.study), TOP_UP_HOURS) if drawn.labels.any() else []
    )
    results["top_up"] = {"hours": TOP_UP_HOURS, "gains": plain(gains)}
    return results | {"inputs": _inputs(pairs, run, target, corpus, drawn)}


def chosen_maps(results: Json) -> Json:
    """Each question's map as JSON, or nothing where there were too few labels for one."""
    found = {name: block["recalibration"] for name, block in results["questions"].items()}
    return {name: chosen["map"] for name, chosen in found.items() if not chosen["reason"]}


def _explain(block: Json, reason: str) -> None:
    """Put the real cause in place of every reason, which would speak of missing labels."""
    for key, value in block.items():
        if isinstance(value, dict):
            _explain(value, reason)
        elif value and key in ("reason", "detail"):
            block[key] = reason
        elif key == "answer":
            block[key] = "Not scored"


def _add_coded_fields(
    results: Json,
    corpus: Corpus,
    drawn: Reference,
    audited: Reference,
    scored: np.ndarray,
    with_paper: bool,
) -> None:
    maps = {name: Map.from_json(stored) for name, stored in chosen_maps(results).items()}
    added = added_counts(
        drawn,
        coded=corpus.coded,
        year=corpus.year,
        severity=corpus.severity,
        fields=corpus.fields,
        years=corpus.years,
        severities=corpus.severities,
        scale=corpus.scale,
        paper_maps=maps if with_paper else None,
    )
    each, overall = against_coders(audited, corpus.coded[scored], corpus.field_populations)
    for name, field in corpus.against_fields.items():
        coders = each[drawn.questions.index(name)]
        coded = {"run_against_field": field, "against_coders": coders, "added": added.factors[name]}
        results["questions"][name]["coded"] = plain(coded)
    results["overall"]["coded"] = plain({"against_coders": overall, "added": added.total})


def _worded_otherwise(run: Run, sample: Sample, scores: Scores) -> list[str]:
    """The run's questions that the codebook worded differently when the run was made."""
    codebooks = Codebook.objects.filter(study=run.study_id, created__lte=run.created)
    then = codebooks.order_by("version").last() or sample.codebook
    wording = {
        q.name: (q.instructions, q.criteria) for q in parse_questions(json.loads(then.source))
    }
    return [
        q.name
        for q, scored in zip(sample.questions, scores.population, strict=True)
        if scored.count.any() and wording.get(q.name) not in (None, (q.instructions, q.criteria))
    ]


def _inputs(pairs: SampledPairs, run: Run, target: float, corpus: Corpus, drawn: Reference) -> Json:
    """All that the methods section and a repeat of the audit need. Nothing here names a record."""
    sample, study = pairs.sample, pairs.sample.study
    return {
        "title": study.title,
        "sample": sample.number,
        "run": run.name,
        "model_id": run.model_id,
        "drawn_from": sample.run.name,
        "runs": [each.name for each in corpus.scores],
        "seed": sample.seed,
        "threshold": sample.threshold,
        "target": target,
        "resamples": drawn.repeats,
        "interim": pairs.interim,
        "codebook_version": sample.codebook.version,
        "question_versions": {question.name: question.version for question in sample.questions},
        "reworded": [question.name for question in sample.questions if not question.current],
        "rescored": rescored(sample) if run == sample.run else [],
        "partly_scored": {
            name: sum(sizes)
            for name, sizes in zip(pairs.names, sample.sizes, strict=True)
            if sum(sizes) < 0.99 * corpus.size
        },
        "threshold_now": study.threshold,
        "unscored": int(np.isnan(corpus.scores[run].p[drawn.labelled]).sum()),
        "other_wording": {
            each.name: names
            for each, scores in corpus.scores.items()
            if (names := _worded_otherwise(each, sample, scores))
        },
        "coders_per_pair": study.coders_per_pair,
        "hours": sample.hours,
        "population": corpus.size,
        "corpus_size": corpus.stands_for,
        "years": corpus.duration,
        "pairs": len(pairs.p),
        "narratives": len(set(pairs.position.tolist())),
        "not_reached": int((~pairs.reached).sum()),
        "labels_not_reached": int((pairs.label[~pairs.reached] != MISSING).sum()),
        "statuses": dict(sorted(Counter(map(str, pairs.status)).items())),
        "strata": stratum_names(sample.threshold),
        "stratum_sizes": sample.sizes,
        "stratum_labels": drawn.labels.tolist(),
    }
