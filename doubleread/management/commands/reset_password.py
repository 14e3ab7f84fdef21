from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from coding import commands
from coding.accounts.people import find_user, reset_password


class Command(commands.Command):
    help = "End a user's password and sign-ins, and print a one-time link to set a new one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")

    def perform(self, user: str, **options: Any) -> None:
        path = reset_password(user=find_user(user), actor=None)
        self.stdout.write(f"One-time link: {settings.PUBLIC_URL}{path}")
