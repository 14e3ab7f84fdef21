"""Why the queue is not moving. Pairs that nobody can take gather at its head, so look there."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.template.defaultfilters import pluralize

from coding.models.studies import Member, Study
from review.models.work import Assignment, Pair, Seat

HEAD = 300


@dataclass(frozen=True)
class Stall:
    """`blocks` means that the work cannot end until someone other than a coder acts."""

    cause: str
    message: str
    blocks: bool = True


def stalls(study: Study, coders: Sequence[Member], screening: int) -> list[Stall]:
    """`coders` are the active ones, and `screening` counts narratives that await the screen."""
    names = {coder.pk: str(coder) for coder in coders}
    pairs, more = _head(study)
    answered, skipped = defaultdict(set), defaultdict(set)
    seats = Seat.objects.filter(pair__in=pairs).exclude(value="")
    for pair, coder in seats.values_list("pair", "coder"):
        answered[pair].add(coder)
    skips = Assignment.objects.filter(coder__in=names, state=Assignment.State.SKIPPED)
    for narrative, coder in skips.values_list("narrative", "coder"):
        skipped[narrative].add(coder)

    short, passed_over = 0, 0
    last: Counter[int] = Counter()
    for pair, (narrative, places) in pairs.items():
        needed, able = places - len(answered[pair]), names.keys() - answered[pair]
        willing = able - skipped[narrative]
        if len(able) < needed:
            short += 1
        elif len(willing) < needed:
            passed_over += 1
        elif len(willing) == 1:
            last.update(willing)

    def some(count: int) -> str:
        return f"{'at least ' * more}{count:,} pair{pluralize(count)}"

    found = []
    if short:
        team = f"{len(names)} active coder{pluralize(len(names))}" if names else "no active coder"
        message = (
            f"With {team}, {some(short)} cannot get enough verdicts. Invite or resume a coder."
        )
        found.append(Stall("too_few_coders", message))
    if passed_over:
        message = (
            f"The coders who could finish {some(passed_over)} have skipped the narrative. Ask them "
            "to return to what they skipped, which their empty queue offers, or invite a coder."
        )
        found.append(Stall("skipped", message))
    for coder, count in last.most_common():
        message = f"Only one coder is left for {some(count)}: {names[coder]}."
        found.append(Stall("one_coder_left", message, blocks=False))
    if screening:
        message = (
            f"{screening:,} narrative{pluralize(screening, ' awaits,s await')} the privacy screen, "
            "and no coder sees a narrative before it has passed. If this number does not fall, "
            "an analyst should look at the screen under Runs."
        )
        found.append(Stall("screening", message, blocks=False))
    return found


def _head(study: Study) -> tuple[dict[int, tuple[int, int]], bool]:
    """The narrative and number of coders of the first open pairs, and whether more follow."""
    columns = ("pk", "narrative", "coders", "status")
    queue = Pair.objects.filter(study=study, vacant=True).order_by("priority", "batch", "rank")
    # Unlike asking for this status, excluding the others keeps the query on the queue's index.
    closed = [status for status in Pair.Status if status != Pair.Status.OPEN]
    head = list(queue.exclude(status__in=closed).values_list(*columns)[:HEAD])
    # A pair that a paused coder still holds is not vacant until another coder asks for work.
    held = Assignment.objects.filter(coder__study=study, state=Assignment.State.OPEN)
    ids = [pk for pair_ids in held.values_list("pair_ids", flat=True) for pk in pair_ids]
    rows = [*head, *Pair.objects.filter(pk__in=ids).values_list(*columns)]
    pairs = {pk: (narrative, places) for pk, narrative, places, status in rows if status == "open"}
    return pairs, len(head) == HEAD
