from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from coding.accounts.links import one_time_path
from coding.commands import StudyCommand
from coding.members import ROLES, add_member
from coding.models.studies import Study


class Command(StudyCommand):
    help = "Give a user a role in a study. A new user gets a one-time link to set a password."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("user", metavar="USER")
        parser.add_argument("--role", choices=ROLES, required=True)

    def perform_on(self, study: Study, user: str, role: str, **options: Any) -> None:
        member = add_member(study=study, username=user, role=role, actor=None)
        self.stdout.write(f"{member} is {' and '.join(member.roles)} in {study.slug}.")
        if not member.user.has_usable_password():
            self.stdout.write(f"One-time link: {settings.PUBLIC_URL}{one_time_path(member.user)}")
