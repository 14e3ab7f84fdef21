from coding.imports.command import ImportCommand


class Command(ImportCommand):
    help = "Import narratives, with their years, severities and coded fields."
    kind = "narratives"
    named = ("id", "text", "year", "severity")
