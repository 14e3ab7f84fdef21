import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import pandas as pd
from django.conf import settings

from coding import commands
from coding.errors import Refusal
from doubleread.demo.narratives import Corpus, generate

FIXTURES = settings.ASSETS / "fixtures"


class Command(commands.Command):
    help = "Write the tutorial's files: the crash codebook and 3,000 synthetic narratives."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", metavar="FOLDER", type=Path)
        parser.add_argument(
            "--answer",
            metavar="QUEUE",
            type=Path,
            help="instead, write verdicts.csv: simulated answers to this exported queue (CSV)",
        )

    def perform(self, folder: Path, answer: Path | None, **options: Any) -> None:
        corpus = generate(FIXTURES)
        if answer:
            _simulate(corpus, answer).to_csv(folder / "verdicts.csv", index=False)
            self.stdout.write(f"Wrote simulated verdicts to {folder / 'verdicts.csv'}.")
            return
        folder.mkdir(parents=True)
        shutil.copyfile(FIXTURES / "crash_codebook.json", folder / "codebook.json")
        corpus.narratives.to_pandas().to_csv(folder / "narratives.csv", index=False)
        self.stdout.write(f"Wrote codebook.json and narratives.csv to {folder}.")


def _simulate(corpus: Corpus, queue: Path) -> pd.DataFrame:
    """Two simulated coders, who both give the true answer."""
    truth = dict(zip(corpus.narratives["id"].to_pylist(), corpus.truth, strict=True))
    try:
        pairs = pd.read_csv(queue, usecols=["id", "question"])
        pairs["verdict"] = [truth[key][question] for key, question in pairs.to_numpy()]
    except KeyError, ValueError:
        raise Refusal(f"{queue} is not an exported queue of the example’s narratives.") from None
    return pairs.merge(pd.DataFrame({"coder": ["coder1", "coder2"]}), how="cross")
