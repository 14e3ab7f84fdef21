"""The activity log."""

from django.contrib.auth.models import User

from coding.models.studies import Event, Study


def log_event(study: Study | None, actor: User | None, action: str, detail: str = "") -> None:
    """Call inside the change's own transaction. The detail must not quote a narrative."""
    Event.objects.create(study=study, actor=actor, action=action, detail=detail)
