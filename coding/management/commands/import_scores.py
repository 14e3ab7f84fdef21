from coding.imports.command import ImportCommand


class Command(ImportCommand):
    help = "Import a model's probabilities as a run."
    kind = "scores"
