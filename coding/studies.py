"""Creating a study and changing its settings."""

import re
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from coding.codebooks import save_codebook
from coding.errors import Refusal
from coding.events import log_event
from coding.members import join_as_staff
from coding.models.studies import Study
from coding.redaction import check_pattern

RANGES = {
    "threshold": (0.01, 0.99),
    "coders_per_pair": (2, 3),
    "minimum_questions": (1, 200),
    "shared_block_size": (0, 500),
    "seconds_per_narrative": (1, 3600),
    "seconds_per_judgment": (1, 3600),
    "corpus_size": (1, 10**12),
    "corpus_years": (0.01, 200),
}
SETTINGS = ("title", *RANGES, "ask_every_question", "gates_open_details", "redaction_patterns")


def find_study(slug: str) -> Study:
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
        hint = f"The studies are: {known}." if known else "Make one with create_study."
        raise Refusal(f"There is no study “{slug}”. {hint}")
    return study


@transaction.atomic
def create_study(*, slug: str, codebook: object, actor: User | None, title: str = "") -> Study:
    """Whoever creates a study in the browser becomes its analyst and supervisor."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", slug):
        raise Refusal(f"“{slug}” cannot name a study. Use up to 60 letters, digits, - and _.")
    study, created = Study.objects.get_or_create(slug=slug, defaults={"title": title[:200] or slug})
    if not created:
        raise Refusal(f"There is already a study “{slug}”.")
    log_event(study, actor, "created the study")
    save_codebook(study=study, document=codebook, actor=actor)
    if actor:
        join_as_staff(study=study, actor=actor)
    return study


@transaction.atomic
def change_settings(*, study: Study, actor: User | None, **settings: Any) -> None:
    """Samples and batches that exist keep the settings that they were made with."""
    changed = {name: value for name, value in settings.items() if getattr(study, name) != value}
    for name, value in changed.items():
        if name not in SETTINGS:
            raise Refusal(f"“{name}” is not a setting.")
        if name in RANGES and not (value is None and name.startswith("corpus_")):
            low, high = RANGES[name]
            if value is None or not low <= value <= high:
                words = name.replace("_", " ").capitalize()
                raise Refusal(f"{words} must be between {low:,} and {high:,}.")
    if not 0 < len(changed.get("title", study.title)) <= 200:
        raise Refusal("A title needs 1 to 200 characters.")
    for pattern in changed.get("redaction_patterns", ()):
        check_pattern(pattern)
    if changed:
        Study.objects.filter(pk=study.pk).update(**changed)
        study.refresh_from_db()
        # A pattern may itself be a name, so patterns stay out of the log.
        shown = [n if n == "redaction_patterns" else f"{n} = {v}" for n, v in changed.items()]
        log_event(study, actor, "changed settings", ", ".join(shown))
