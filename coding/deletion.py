"""Deleting a study for good, as when a data agreement ends."""

import time
from graphlib import TopologicalSorter

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import CASCADE, PROTECT, RESTRICT, BinaryField, ForeignKey, Model

from coding.backups import delete_automatic_backups
from coding.errors import Refusal
from coding.events import log_event
from coding.models.jobs import Job
from coding.models.studies import Member, Study
from coding.progress import Progress, unwatched

UNFINISHED = "Partly deleted: delete it again"


def delete_study(
    *, study: Study, confirmation: str, actor: User | None, progress: Progress = unwatched
) -> None:
    """Closes the study at once, then deletes in short transactions while other studies work on."""
    if actor and not actor.is_superuser:
        raise Refusal("Only an administrator can delete a study.")
    if confirmation != study.slug:
        raise Refusal(f"To confirm, give the study’s name exactly: {study.slug}")
    with transaction.atomic():
        study.lock()
        Study.objects.filter(pk=study.pk).update(title=UNFINISHED)
        Member.objects.filter(study=study).update(status=Member.Status.REMOVED)
        Job.objects.filter(study=study).update(state=Job.State.CANCELLED, cancel_asked=True)
    owned = _owned_models()
    for index, (model, path) in enumerate(owned):
        progress(index / len(owned), f"Deleting {model._meta.verbose_name_plural}")
        rows = model._base_manager
        keys = list(rows.filter(**{path: study.pk}).values_list("pk", flat=True))
        size = 16 if any(isinstance(field, BinaryField) for field in model._meta.fields) else 900
        for start in range(0, len(keys), size):
            rows.filter(pk__in=keys[start : start + size]).delete()
            time.sleep(0.005)  # SQLite's waiting writers only get in if there is a gap
    with transaction.atomic():
        study.lock()
        Study.objects.filter(pk=study.pk).delete()
        log_event(None, actor, "deleted a study", study.slug)
    forget_deleted()


def forget_deleted() -> None:
    """Remove the copies that deleted rows leave in the data folder."""
    delete_automatic_backups()
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _owned_models() -> list[tuple[type[Model], str]]:
    """Each model that goes with a study, and its lookup of the study. Dependants come first."""

    def keys(model: type[Model], *kinds: object) -> list[ForeignKey[Model, Model]]:
        found = (field for field in model._meta.fields if isinstance(field, ForeignKey))
        return [f for f in found if f.remote_field.on_delete in kinds and f.related_model != model]

    graph = {
        model: [key.related_model for key in keys(model, CASCADE, RESTRICT, PROTECT)]
        for model in apps.get_models()
    }
    paths: dict[type[Model], str] = {Study: "pk"}
    for model in TopologicalSorter(graph).static_order():
        owners = [key for key in keys(model, CASCADE) if key.related_model in paths]
        if owners:
            key = min(owners, key=lambda key: (key.null, paths[key.related_model].count("__")))
            paths[model] = f"{key.name}__{paths[key.related_model]}"
    return [(model, path) for model, path in reversed(paths.items()) if model is not Study]
