from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from coding.commands import StudyCommand
from coding.models.studies import Study
from coding.runs import find_run
from review.routing.advance import advance_routes
from review.routing.plans import Plan, Wanted, plan_route
from review.routing.preview import preview
from review.routing.routes import start_route
from review.routing.standing import Standing, Standings


def target(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name, float(value)
    except ValueError:
        raise ArgumentTypeError(f"“{text}” is not like fatigue=0.95") from None


class Command(StudyCommand):
    help = "Check a run's flags, certify those that can stay unread and queue the rest."

    def add_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
        add("--run", metavar="NAME", required=True)
        add("--precision", metavar="P", type=float, default=0.9, help="the target (default 0.9)")
        add("--target", metavar="QUESTION=P", type=target, help="a question's own target", **many)
        add("--years", metavar="YEAR", type=int, **many)
        add("--severities", metavar="SEVERITY", **many)
        add("--hours", metavar="H", type=float, help="coder-hours in all (default: no limit)")
        add("--seed", metavar="N", type=int)
        add("--near-misses", action="store_true", help="also read pairs just under the threshold")
        add("--coded-misses", action="store_true", help="also read unflagged pairs coded yes")
        add("--preview", action="store_true", help="estimate the work and change nothing")

    def perform_on(self, study: Study, run: str, **options: Any) -> None:
        options["targets"] = dict(options["target"])
        wanted = Wanted(**{name: options[name] for name in Wanted.__dataclass_fields__})
        found = find_run(study, run)
        plan = plan_route(study=study, run=found, wanted=wanted, progress=self.progress)
        if options["preview"]:
            self.stdout.write(_estimate(plan))
            return
        route = start_route(plan=plan, actor=None)
        sentences = advance_routes(study, self.progress)
        begun = "Started" if plan.parts else "These flags already have"
        self.stdout.write(f"{begun} route {route.number}, with seed {route.seed}.")
        for standing in Standings(study, found).live(route=route):
            self.stdout.write(f"  {standing.routed.question}: {_describe(standing)}")
        self.stdout.write("\n".join(sentences))


def _estimate(plan: Plan) -> str:
    if not plan.parts:
        return "These flags already have a route at this target."
    found = preview(plan)
    rows = {"As asked": found.expected, **{f"At {t:.1%}": w for t, w in found.curve.items()}}
    return "\n".join(
        [
            f"{found.flags:,} flags, of which {found.labelled:,} have labels to estimate from.",
            *(
                f"{name}: about {load.pairs:,} pairs in {load.narratives:,} narratives, "
                f"{load.hours:,.1f} coder-hours."
                for name, load in rows.items()
            ),
        ]
    )


def _describe(standing: Standing) -> str:
    flags, certificate = f"{standing.routed.flags:,} flags", standing.certificate
    if standing.waiting:
        return f"{flags}, {standing.waiting:,} checks waiting"
    if not certificate.accepted:
        return f"{flags}, none accepted unread. {standing.reason}"
    return (
        f"{flags}, {certificate.accepted:,} accepted unread down to p = {standing.threshold:g}, "
        f"with precision at least {certificate.bound:.3f}"
    )
