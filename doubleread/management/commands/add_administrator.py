from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from coding import commands
from coding.accounts.links import one_time_path
from coding.accounts.people import add_administrator


class Command(commands.Command):
    help = "Make a user an administrator. A new user gets a one-time link to set a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")

    def perform(self, user: str, **options: Any) -> None:
        made = add_administrator(username=user, actor=None)
        self.stdout.write(f"{made.username} is an administrator.")
        if not made.has_usable_password():
            self.stdout.write(f"One-time link: {settings.PUBLIC_URL}{one_time_path(made)}")
