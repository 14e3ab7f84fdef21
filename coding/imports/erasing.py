"""Erasing one narrative for good, as when a report is expunged."""

from contextlib import ExitStack
from datetime import timedelta

import numpy as np
import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction

from coding.deletion import forget_deleted
from coding.errors import Refusal
from coding.events import log_event
from coding.imports.amending import Amendment
from coding.imports.kinds import follow_up
from coding.imports.signals import narratives_erased
from coding.imports.uploads import discard_upload
from coding.models.corpus import Narrative
from coding.models.scoring import Call
from coding.models.studies import Study
from coding.models.uploads import Erasure, Upload
from coding.narratives import change_narratives
from coding.store import Load, Store, sweep


def erase_narrative(*, study: Study, key: str, actor: User | None, reason: str = "") -> None:
    """Remove each version of its text, its fields and probabilities, and what people said of it.

    Its id stays, so that no import brings it back, and so does its place in any sample, where it
    counts as withheld. Any waiting upload may hold the text, so all of the study's are discarded.
    """
    if actor and not actor.is_superuser:
        raise Refusal("Only an administrator can erase a narrative.")
    where = Store(study).positions_of([key := key.strip()])
    position = int(where[0])
    if position < 0:
        raise Refusal(f"{study.slug} has no narrative with the id “{key[:200]}”.")
    for upload in Upload.objects.filter(study=study):
        discard_upload(upload=upload)

    with ExitStack() as stack:
        load = stack.enter_context(Load(study))
        load.put("text", where, [""])
        for name in set(load.before.names) - {"id", "text", "empty", "random", "amended"}:
            load.put(name, where, pa.nulls(1))
        amendment = Amendment(load, np.array([position]), stack, erased=True)
        with transaction.atomic():
            load.publish()
            amendment.publish()
            Erasure.objects.get_or_create(study=study, position=position)
            versions = Narrative.objects.filter(study=study, position=position)
            ids = list(versions.values_list("pk", flat=True))
            narratives_erased.send(Narrative, study=study, narrative_ids=ids)
            change_narratives(
                study,
                ids,
                status=Narrative.Status.ERASED,
                original="",
                hidden=[],
                withheld_reason="",
            )
            calls = Call.objects.filter(scoring__study=study, position=position)
            calls.update(values=None, checksum=0)
            # Replaced blocks, and those of an import under way, may hold the text too.
            sweep(study, timedelta(0))
            log_event(
                study, actor, "erased a narrative", f"Id {key}. {reason.strip()[:500]}".strip()
            )
    forget_deleted()
    follow_up(study)
