"""Bringing files into a study. `coding.imports.kinds.import_file` is the way in."""
