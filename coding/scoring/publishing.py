"""Turning a scorer's answers into an ordinary run."""

import zlib
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from django.db import transaction
from django.db.models import F
from django.db.models.functions import Greatest
from numpy.typing import NDArray

from coding.models.corpus import Run
from coding.models.scoring import Call, Scoring
from coding.narratives import apply_privacy_screen
from coding.scoring.answers import Floats, columns
from coding.scoring.targets import targets
from coding.store import BLOCK_ROWS, Load, Store

Stretch = tuple[NDArray[np.int64], Mapping[str, Floats]]
POSITIONS_AT_ONCE, CLEARED_AT_ONCE = 8 * BLOCK_ROWS, 900


def checksum(text: str | None) -> int:
    return zlib.crc32((text or "").encode())


def pack(values: Iterable[float]) -> bytes:
    return zlib.compress(np.fromiter(values, "<f8").tobytes())


def publish(scoring: Scoring, narratives: Store, stretches: Iterable[Stretch]) -> None:
    """Write these answers, which were given on the texts in `narratives`, all or nothing."""
    study = scoring.study
    run = scoring.run or Run(study=study, name=scoring.name, model_id=scoring.model_id)
    if not run.pk and Run.objects.filter(study=study, name=run.name).exists():
        # An import took the name meanwhile, and paid answers must still find a home.
        run.name = f"{run.name[:80]} ({scoring.scorer} {scoring.pk})"
    with Load(study, run) as load:
        for positions, values in stretches:
            for name, column in values.items():
                load.put(name, positions, column)
        if not load.changed:
            return
        if (random := targets(scoring, narratives).random) is not None:
            load.put("random", np.arange(len(random)), random)
        with transaction.atomic():
            study.lock()
            narratives.check_text()
            load.publish()
            scoring.row.update(run=run, name=run.name)
            apply_privacy_screen(study)
    scoring.run = run


def publish_calls(scoring: Scoring) -> None:
    """Move the stored answers into the run's columns. Doing so twice changes nothing."""
    narratives, names = Store(scoring.study), columns(scoring.questions)
    moved: list[NDArray[np.int64]] = []

    def stretches() -> Iterator[Stretch]:
        stored = Call.objects.filter(scoring=scoring, values__isnull=False)
        for first in range(0, narratives.rows, POSITIONS_AT_ONCE):
            part = stored.filter(position__range=(first, first + POSITIONS_AT_ONCE - 1))
            calls = list(part.values_list("pk", "position", "checksum", "values"))
            moved.append(np.array([call[0] for call in calls], np.int64))
            texts = narratives.take(["text"], [call[1] for call in calls])["text"].to_pylist()
            fresh = {
                position: zlib.decompress(values or b"")
                for (_, position, asked_about, values), text in zip(calls, texts, strict=True)
                if asked_about == checksum(text)
            }
            matrix = np.frombuffer(b"".join(fresh.values()), "<f8").reshape(-1, len(names))
            yield np.array(list(fresh), np.int64), dict(zip(names, matrix.T, strict=True))

    publish(scoring, narratives, stretches())
    missing = targets(scoring, narratives).missing.sum()
    scoring.row.update(left=Greatest(int(missing) - F("failed"), 0))
    for ids in moved:
        for first in range(0, len(ids), CLEARED_AT_ONCE):
            part = ids[first : first + CLEARED_AT_ONCE].tolist()
            Call.objects.filter(pk__in=part).update(values=None)
