from argparse import ArgumentParser
from typing import Any

from coding.commands import StudyCommand
from coding.models.studies import Study
from coding.runs import find_run
from review.samples import draw, plan_draw


class Command(StudyCommand):
    help = "Draw an audit sample from a run, or top up the one that it has."

    def add_options(self, parser: ArgumentParser) -> None:
        parser.add_argument("--run", metavar="NAME", required=True)
        size = parser.add_mutually_exclusive_group(required=True)
        size.add_argument(
            "--hours", metavar="H", type=float, help="coder-hours, all coders together"
        )
        size.add_argument(
            "--counts", metavar="N", type=int, nargs=6, help="pairs from each stratum, lowest first"
        )
        parser.add_argument("--seed", metavar="N", type=int, help="another seed makes a new sample")

    def perform_on(self, study: Study, run: str, **options: Any) -> None:
        sizing = {name: options[name] for name in ("hours", "counts", "seed")}
        plan = plan_draw(study=study, run=find_run(study, run), **sizing)
        sample = draw(plan=plan, actor=None)
        self.stdout.write(
            f"{'Topped up' if plan.tops_up else 'Drew'} sample {sample.number}: "
            f"{len(plan.pairs.position):,} pairs in {plan.narratives:,} narratives, "
            f"about {plan.hours:.1f} coder-hours, seed {plan.seed}."
        )
