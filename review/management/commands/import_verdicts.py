from coding.imports.command import ImportCommand
from review.imports import VERDICTS


class Command(ImportCommand):
    help = "Import verdicts that the study's coders gave elsewhere."
    kind = VERDICTS.name
