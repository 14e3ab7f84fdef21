"""What the scoring commands share: the endpoint's options, and working until the run ends."""

import signal
import threading
from argparse import ArgumentParser
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

from coding.commands import StudyCommand
from coding.errors import Refusal
from coding.jobs import Cancelled
from coding.models.scoring import Scoring
from coding.scoring import endpoints, work

SETTINGS = ("url", "model", "rate", "concurrency", "timeout", "input_price", "output_price")


class ScoringCommand(StudyCommand):
    def add_endpoint_options(self, parser: ArgumentParser) -> None:
        add = parser.add_argument_group("remote scorers").add_argument
        add("--base-url", dest="url", metavar="URL", help="permit and use this endpoint")
        add("--endpoint", metavar="NAME", help=f"use the one set in {endpoints.PREFIX}NAME")
        add("--model", metavar="ID")
        add("--rate", metavar="N", type=float, help="most calls per second")
        add("--concurrency", metavar="N", type=int, help="most calls in flight")
        add("--timeout", metavar="SECONDS", type=float)
        add("--input-price", metavar="DOLLARS", type=float, help="per million tokens")
        add("--output-price", metavar="DOLLARS", type=float, help="per million tokens")

    def endpoint(
        self, scorer: str, options: Mapping[str, Any], begun: Scoring | None = None
    ) -> endpoints.Endpoint | None:
        """A run that has `begun` keeps the settings that are not given again."""
        given = {name: options[name] for name in SETTINGS if options[name] is not None}
        if scorer not in endpoints.KEY_VARIABLES:
            if given or options["endpoint"] or options["pilot"] or options["cap"] is not None:
                raise Refusal(f"{scorer} works offline and takes no endpoint, pilot or cap.")
            return None
        if begun and not options["endpoint"]:
            stored = endpoints.Endpoint(**begun.endpoint)
            if given.get("url", stored.address).rstrip("/") == stored.address:
                return endpoints.endpoint("The endpoint", **begun.endpoint | given)
        return endpoints.for_operator(scorer, options["endpoint"], **given)

    def finish(self, scoring: Scoring, report: Callable[[Scoring], None]) -> None:
        """Ctrl-C pauses the run, so that the calls in flight are kept. A second one ends it."""
        interrupted, turn = threading.Event(), scoring.turn

        def interrupt(*_: object) -> None:
            interrupted.set()
            signal.signal(signal.SIGINT, signal.default_int_handler)

        def progress(share: float, step: str) -> None:
            if interrupted.is_set():
                raise Cancelled
            self.progress(share, step)

        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                before = signal.signal(signal.SIGINT, interrupt)
                stack.callback(signal.signal, signal.SIGINT, before)
            work.finish(scoring, progress)
        if scoring.turn != turn:
            raise Refusal("The run was resumed elsewhere, and goes on there.")
        report(scoring)
        if scoring.calls:
            spent = f", ${scoring.spent:,.4f}" if scoring.cost is not None else ""
            tokens = f"{scoring.input_tokens:,} input and {scoring.output_tokens:,} output tokens"
            self.stdout.write(f"{scoring.model_id}: {scoring.calls:,} calls, {tokens}{spent}.")
        if scoring.state == Scoring.State.STOPPED and not scoring.run_id and not scoring.calls:
            # Nothing was made, so the name stays free. A privacy screen must go on holding back.
            scoring.row.filter(for_privacy=False).delete()
        if scoring.state in (Scoring.State.STOPPED, Scoring.State.PAUSED):
            raise Refusal(scoring.message or "Paused. Run this again to resume.")
