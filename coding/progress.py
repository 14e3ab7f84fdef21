"""How long work reports its progress, whoever is watching."""

from collections.abc import Callable

# Takes the share done, from 0 to 1, and a few words on the current step. Raises on a cancel.
Progress = Callable[[float, str], None]


def unwatched(share: float, step: str) -> None:
    """The progress of work that nobody follows."""
