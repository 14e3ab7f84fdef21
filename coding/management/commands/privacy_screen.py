from argparse import ArgumentParser
from typing import Any

from coding.models.studies import Study
from coding.scoring.endpoints import KEY_VARIABLES
from coding.scoring.foreground import ScoringCommand
from coding.scoring.privacy import remove_privacy_screen, set_privacy_screen


class Command(ScoringCommand):
    help = (
        "Have a remote scorer look for personal details in each queued narrative before any coder "
        "sees it, and screen those that are waiting now."
    )

    def add_options(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--scorer", choices=list(KEY_VARIABLES))
        which.add_argument("--off", action="store_true", help="release what waits, unscreened")
        self.add_endpoint_options(parser)

    def perform_on(self, study: Study, scorer: str, off: bool, **options: Any) -> None:
        if off:
            remove_privacy_screen(study=study, actor=None)
            self.stdout.write("The privacy screen is off.")
        elif endpoint := self.endpoint(scorer, options):
            screen = set_privacy_screen(
                study=study, endpoint=endpoint, confirmed=True, actor=None, background=False
            )
            self.finish(screen, lambda _: self.stdout.write("The privacy screen is on."))
