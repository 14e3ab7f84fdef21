"""What every command shares: a ready database, plain errors and a progress bar."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from coding.database import prepare_database, refresh_statistics
from coding.errors import Refusal
from coding.faults import explain
from coding.signals import reading_begins
from coding.studies import find_study


class Command(BaseCommand):
    """Subclasses define `perform(**options)`."""

    requires_system_checks: Any = []
    needs_database = True
    _bar: Any = None

    def perform(self, *arguments: Any, **options: Any) -> None:
        raise NotImplementedError

    def handle(self, *arguments: Any, **options: Any) -> None:
        try:
            if self.needs_database:
                prepare_database()
            self.perform(**options)
            if self.needs_database:
                refresh_statistics()
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise CommandError(explain(error) or cause) from None
        finally:
            if self._bar is not None:
                self._bar.close()

    def progress(self, share: float, step: str) -> None:
        """A `Progress` that draws on standard error, when that is a terminal."""
        if self._bar is None:
            layout = "{desc} {percentage:3.0f}% {bar} {elapsed}"
            self._bar = tqdm(total=1.0, bar_format=layout, disable=None, leave=False, delay=0.5)
        self._bar.set_description_str(step, refresh=False)
        self._bar.update(min(share, 1.0) - self._bar.n)


class StudyCommand(Command):
    """Takes STUDY first. Subclasses define `add_options` and `perform_on(study, **options)`."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", metavar="STUDY")
        self.add_options(parser)

    def add_options(self, parser: ArgumentParser) -> None:
        raise NotImplementedError

    def perform_on(self, *arguments: Any, **options: Any) -> None:
        raise NotImplementedError

    def perform(self, study: str, **options: Any) -> None:
        found = find_study(study)
        reading_begins.send(type(self), study=found)
        self.perform_on(found, **options)
