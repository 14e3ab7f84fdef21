from coding.imports.command import ImportCommand


class Command(ImportCommand):
    help = "Mark the narratives that a file lists as the random sample of a larger corpus."
    kind = "random"
