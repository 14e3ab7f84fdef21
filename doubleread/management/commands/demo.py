import signal
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from coding import commands
from coding.database import prepare_database
from coding.errors import Refusal
from doubleread.demo.home import is_isolated
from doubleread.demo.study import add_visitors, build_study
from doubleread.serving import listen, serve

THINGS_TO_DO = {
    "coder": "answer questions about narratives, from the keyboard",
    "supervisor": "rule on disputes, and see how the coders agree",
    "analyst": "read the audit and the certificate, and export",
}


class Command(commands.Command):
    help = "Serve a study of synthetic narratives on this machine. Nothing is kept when it stops."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")

    def perform(self, port: int, **options: Any) -> None:
        if not is_isolated(settings.HOME):
            raise Refusal("Run `doubleread demo`, which keeps the demo apart from your own data.")
        # Without this, being stopped during the build would leave the data folder behind.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        listener = listen("127.0.0.1", port)
        self._say("Writing, scoring, coding and auditing the demo's study.")
        prepare_database()
        password = add_visitors(build_study(self._step))
        sign_ins = [f"  {user:12}{password:11}{task}" for user, task in THINGS_TO_DO.items()]
        lines = [
            f"\nThe demo is at {settings.PUBLIC_URL}\n",
            f"  {'Username':12}{'Password':11}What to try",
            *sign_ins,
            "\nIts data are synthetic and its coders simulated. Ctrl-C stops it and deletes them.",
        ]
        serve(listener, ready=lambda: self._say("\n".join(lines)))

    def _step(self, share: float, step: str) -> None:
        self.progress(share, step)
        if share == 1:
            self._bar.close()

    def _say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()
