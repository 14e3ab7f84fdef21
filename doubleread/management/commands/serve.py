from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from coding import commands
from coding.accounts.links import setup_path
from doubleread.serving import listen, serve


class Command(commands.Command):
    help = "Run the web server and the workers, after bringing the database up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
        parser.add_argument("--only", choices=["web", "workers"], help="run just one of the two")

    def perform(self, host: str, port: int, only: str | None, **options: Any) -> None:
        listener = None if only == "workers" else listen(host, port)

        def announce() -> None:
            if listener and (path := setup_path()):
                self.stdout.write(f"Make the first administrator: {settings.PUBLIC_URL}{path}")
            what = f"Doubleread is at {settings.PUBLIC_URL}" if listener else "The workers are on"
            self.stdout.write(f"{what} (Ctrl-C stops it).")
            self.stdout.flush()

        serve(listener, workers=only != "web", ready=announce)
