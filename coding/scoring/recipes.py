"""Checking what an analyst asks of a new run."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.conf import settings

from coding.codebooks import current_document
from coding.errors import Refusal
from coding.models.scoring import Scoring
from coding.models.studies import PRIVACY_SCREEN, Study
from coding.runs import find_run
from coding.scoring.answers import as_asked
from coding.scoring.endpoints import KEY_VARIABLES
from coding.scoring.keywords import families
from coding.scoring.targets import presence_columns
from coding.store import Store

TRAIN_ON = ("coded", "keywords")
DEFAULT_RANDOM_SHARE = 0.3


@dataclass(frozen=True)
class Recipe:
    """What is asked of which narratives. By default, every question of every narrative.

    With a `screen`, the run takes that run's flags and a `random_share` of what it scored.
    `keywords` maps questions to families, in place of the codebook's and the built-in ones.
    """

    scorer: str
    questions: Sequence[str] = ()
    keywords: object = None
    train_on: str = ""
    sample: int | None = None
    screen: str = ""
    random_share: float | None = None
    seed: int | None = None

    def fields(self, study: Study, name: str) -> dict[str, Any]:
        """The fields of a `Scoring`, or a refusal."""
        if self.scorer not in Scoring.Scorer.values:
            raise Refusal(f"The scorers are: {', '.join(Scoring.Scorer.values)}.")
        if self.train_on and (self.scorer != "learned" or self.train_on not in TRAIN_ON):
            raise Refusal("Only the learned scorer is trained, on coded or on keywords.")
        if not study.narrative_count:
            raise Refusal(f"{study.slug} has no narratives yet. Import them first.")
        share = self.random_share
        if share is not None and not 0 < share <= 1:
            raise Refusal("The random share must be above 0 and at most 1.")
        if self.seed is not None and not 0 <= self.seed < 2**63:
            raise Refusal("A seed is a whole number from 0 up.")
        if self.sample is not None:
            samples = apps.get_model("review", "Sample").objects.filter(study=study)
            if self.sample not in samples.values_list("number", flat=True):
                raise Refusal(f"{study.slug} has no sample {self.sample}.")
            if self.screen or share is not None:
                raise Refusal("A run of a sample’s narratives takes no screen or random share.")
        screen = find_run(study, self.screen) if self.screen else None
        if screen and not presence_columns(Store(study, screen)):
            raise Refusal(f"“{screen}” answers no presence question, so it cannot be a screen.")
        seed = zlib.crc32(name.encode()) if self.seed is None else self.seed
        # The same numbers again would pick the screen's first narratives, not a share of them.
        if screen and Scoring.objects.filter(run=screen, seed=seed).exists():
            seed += 1
        return {
            "scorer": self.scorer,
            "asked": json.dumps(self._questions(study)),
            "train_on": self.train_on,
            "sample_number": self.sample,
            "screen": screen,
            "random_share": share or (DEFAULT_RANDOM_SHARE if screen else 1),
            "seed": seed,
        }

    def _questions(self, study: Study) -> dict[str, Any]:
        document = current_document(study)
        codebook, gates = document["questions"], document.get("gates") or {}
        own = {} if self.keywords is None else self.keywords
        if not isinstance(own, Mapping):
            raise Refusal("Keywords must be a JSON object with a family for each question.")
        if unknown := [name for name in (*self.questions, *own) if name not in codebook]:
            raise Refusal(f"The codebook has no question “{unknown[0]}”.")
        names = set(self.questions) or codebook.keys() - {PRIVACY_SCREEN}
        # A detail answer means nothing without its gate's.
        names |= {gates[name] for name in names if name in gates}
        questions = as_asked({name: q for name, q in codebook.items() if name in names})
        if self.scorer not in KEY_VARIABLES:
            given = {name: q["keywords"] for name, q in codebook.items() if "keywords" in q}
            built_in = (settings.ASSETS / "fixtures" / "crash_keywords.json").read_bytes()
            given = {**json.loads(built_in), **given, **own}
            questions = {
                name: question | {"keywords": given.get(name)}
                for name, question in questions.items()
                if question["type"] == "noul" and (given.get(name) or self.scorer == "learned")
            }
            families(questions)  # refuses a bad pattern before the run starts
        missing = [name for name in self.questions if name not in questions]
        if missing or not questions:
            which = ", ".join(missing) or "any of these questions"
            takes = "presence questions"
            if self.scorer == "keywords":
                takes += " that have a family of patterns, under “keywords” in the codebook"
            raise Refusal(f"{self.scorer} cannot score {which}. It takes {takes}.")
        return questions
