"""Deciding on a withheld narrative: redact it further and release it, or exclude it."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from coding.errors import Refusal
from coding.events import log_event
from coding.jobs import start_job
from coding.models.corpus import Narrative
from coding.models.jobs import Job
from coding.models.studies import Study
from coding.narratives import change_narratives, find_passage, redacted
from coding.progress import Progress
from review.models.samples import Draw
from review.samples import replace_excluded

MOST_PASSAGES, LONGEST_PASSAGE = 100, 2000
# Finding the next in line reads the whole run, which must not hold the coders up.
REPLACED_AT_ONCE_UP_TO = 50_000


def withheld_narratives(study: Study) -> QuerySet[Narrative]:
    waiting = Narrative.objects.filter(study=study, status=Narrative.Status.WITHHELD, stale=False)
    return waiting.order_by("pk")


def redacted_further(narrative: Narrative, passages: Sequence[str]) -> str:
    """The text as coders would get it. A passage that hides nothing is refused as a typo."""
    study, passages = narrative.study, _tidy(passages)
    shown = redacted(study, narrative)
    for passage in passages:
        if not find_passage(shown, passage):
            raise Refusal(f"“{passage}” is not in the text. Copy whole words, as they stand there.")
    trial = Narrative(original=narrative.original, hidden=[*narrative.hidden, *passages])
    return redacted(study, trial)


@transaction.atomic
def release(*, narrative: Narrative, passages: Sequence[str] = (), actor: User | None) -> None:
    """Hide these passages wherever they occur, and return the narrative to the coders."""
    narrative = _still_withheld(narrative)
    redacted_further(narrative, passages)
    passages = _tidy(passages)
    change_narratives(
        narrative.study,
        [narrative.pk],
        status=Narrative.Status.READABLE,
        hidden=[*narrative.hidden, *passages],
        released=True,
        withheld_reason="",
    )
    detail = f"Narrative {narrative.pk}, passages hidden: {len(passages)}"
    log_event(narrative.study, actor, "released a narrative", detail)


@transaction.atomic
def exclude(*, narrative: Narrative, actor: User | None) -> None:
    """Take it out for good. Its sampled pairs give way to the next in line."""
    narrative = _still_withheld(narrative)
    study = narrative.study
    change_narratives(study, [narrative.pk], status=Narrative.Status.EXCLUDED, withheld_reason="")
    log_event(study, actor, "excluded a narrative", f"Narrative {narrative.pk}")
    if study.narrative_count <= REPLACED_AT_ONCE_UP_TO:
        replace_excluded(narrative=narrative)
    elif Draw.objects.filter(pair__narrative=narrative).exists():
        title = "Drawing in place of an excluded narrative"
        start_job(study=study, actor=actor, title=title, work=replace, narrative_id=narrative.pk)


def replace(job: Job, progress: Progress, narrative_id: int) -> None:
    replace_excluded(narrative=Narrative.objects.get(pk=narrative_id))


@transaction.atomic
def withhold(*, narrative: Narrative, actor: User | None) -> None:
    """Pull a narrative from the coders, as a coder's flag does."""
    study, reason = narrative.study, "A supervisor flagged personal details."
    study.lock()
    if Narrative.objects.get(pk=narrative.pk).readable:
        change_narratives(
            study, [narrative.pk], status=Narrative.Status.WITHHELD, withheld_reason=reason
        )
        log_event(study, actor, "flagged personal details", f"Narrative {narrative.pk}")


def _still_withheld(narrative: Narrative) -> Narrative:
    narrative.study.lock()
    found = withheld_narratives(narrative.study).filter(pk=narrative.pk).first()
    if found is None:
        raise Refusal("This narrative is not withheld. Someone may have just decided on it.")
    return found


def _tidy(passages: Sequence[str]) -> list[str]:
    tidy = list(dict.fromkeys(filter(None, (" ".join(passage.split()) for passage in passages))))
    if len(tidy) > MOST_PASSAGES or any(len(passage) > LONGEST_PASSAGE for passage in tidy):
        raise Refusal(
            f"Hide at most {MOST_PASSAGES} passages, of up to {LONGEST_PASSAGE:,} characters each."
        )
    return tidy
