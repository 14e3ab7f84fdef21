import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from coding.errors import Refusal
from coding.models.scoring import Scoring
from coding.models.studies import Study
from coding.scoring.foreground import ScoringCommand
from coding.scoring.pilot import forecast
from coding.scoring.recipes import TRAIN_ON, Recipe
from coding.scoring.runs import resume_run, start_run
from coding.templatetags.figures import duration


class Command(ScoringCommand):
    help = (
        "Score a study's narratives. Naming a remote scorer confirms that redacted text may be "
        "sent to its endpoint. Run it again to resume, or once done to retry failures."
    )

    def add_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--run", metavar="NAME", required=True)
        add("--scorer", choices=Scoring.Scorer.values, required=True)
        add("--questions", metavar="A,B", help="ask only these, for instance as a screen")
        add("--sample", metavar="N", type=int, help="score only the narratives of this sample")
        add("--screen", metavar="RUN", help="score this run's flags and a random share of the rest")
        add("--random-share", metavar="SHARE", type=float, help="default 1, or 0.3 after a screen")
        add("--seed", metavar="N", type=int)
        add("--keywords", metavar="FILE", type=Path, help="JSON with a family for each question")
        add("--train-on", choices=TRAIN_ON, help="default: the coded field where there is one")
        add("--pilot", action="store_true", help="make a few calls and forecast the cost")
        add("--cap", metavar="DOLLARS", type=float, help="stop before spending more than this")
        self.add_endpoint_options(parser)

    def perform_on(self, study: Study, run: str, scorer: str, **options: Any) -> None:
        listed = (options["questions"] or "").replace(",", " ").split()
        names = ("train_on", "sample", "screen", "random_share", "seed")
        given = {name: options[name] for name in names if options[name] is not None}
        recipe = Recipe(scorer, listed, _read_keywords(options["keywords"]), **given)
        scoring = Scoring.objects.filter(study=study, name=run.strip(), for_privacy=False).first()
        if scoring:
            _check_same(scoring, recipe)
        how: dict[str, Any] = {
            "endpoint": self.endpoint(scorer, options, scoring),
            "cap": options["cap"],
            "pilot": options["pilot"],
            "actor": None,
            "background": False,
        }
        if scoring:
            only_failures = scoring.state == Scoring.State.STOPPED and not scoring.run_id
            retry = only_failures or scoring.state == Scoring.State.DONE
            resume_run(scoring=scoring, retry_failures=retry, **how)
        else:
            scoring = start_run(study=study, name=run, recipe=recipe, confirmed=True, **how)
        self.finish(scoring, self._report)

    def _report(self, scoring: Scoring) -> None:
        done = scoring.wanted - scoring.left - scoring.failed
        lines = [*scoring.notes, f"Scored {done:,} of {scoring.wanted:,} narratives."]
        if scoring.failed:
            lines.append(
                f"{scoring.failed:,} failed. Once the run is done, run this to retry them."
            )
        if scoring.left and scoring.state == Scoring.State.DONE:
            lines.append(f"{scoring.left:,} were not sent: withheld, or changed meanwhile.")
        if scoring.state == Scoring.State.PILOTED and (expected := forecast(scoring)):
            price = "no price is set" if expected.dollars is None else f"${expected.dollars:,.2f}"
            lines.append(
                f"Expected for the other {expected.narratives:,}: {expected.input_tokens:,.0f} "
                f"input tokens, {price}, {duration(expected.seconds)}."
            )
            if expected.break_even is not None:
                lines.append(
                    f"A screen of {expected.sizes[0]} questions before all {expected.sizes[-1]} "
                    f"pays while it passes on less than {expected.break_even:.0%} of narratives."
                )
        self.stdout.write("\n".join(lines))
        if scoring.failed and not done and scoring.state != Scoring.State.STOPPED:
            failure = scoring.call_set.filter(unresolved=True).latest("pk").failure
            raise Refusal(f"Every call failed. The last: {failure}.")


def _read_keywords(path: Path | None) -> object:
    try:
        return json.loads(path.read_bytes()) if path else None
    except ValueError as error:
        raise Refusal(f"{path} is not JSON: {error}.") from None


def _check_same(scoring: Scoring, recipe: Recipe) -> None:
    """A run keeps the questions and narratives that it began with."""
    fields = recipe.fields(scoring.study, scoring.name)
    named = {
        "scorer": recipe.scorer,
        "asked": recipe.questions or recipe.keywords or not scoring.endpoint,
        "train_on": recipe.train_on,
        "sample_number": recipe.sample,
        "screen": recipe.screen,
        "random_share": recipe.random_share,
        "seed": recipe.seed is not None,
    }
    if any(given and fields[name] != getattr(scoring, name) for name, given in named.items()):
        raise Refusal(
            f"“{scoring.name}” was begun with another scorer, other questions or keywords, or "
            "other narratives. Repeat its options to resume it, or choose a new name."
        )
