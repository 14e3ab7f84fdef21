"""The project: settings, root URLs and the `doubleread` command."""
