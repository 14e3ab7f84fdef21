"""The six exports, and the one function through which data leave a study."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.contrib.auth.models import User

from audit.dataset import dataset
from audit.exports import columns, reference, work
from audit.exports.formats import encode, format_of
from coding.errors import Refusal
from coding.events import log_event
from coding.models.corpus import Run
from coding.models.studies import Study
from coding.progress import Progress, unwatched
from coding.runs import find_run
from coding.signals import reading_begins
from review.models.routes import RoutedQuestion
from review.models.samples import Sample
from review.samples import find_sample


@dataclass(frozen=True)
class Kind:
    title: str
    summary: str
    options: tuple[str, ...] = ()


KINDS = {
    "dataset": Kind(
        "Data set",
        "Each narrative’s final values, with the source of each and its recalibrated probability.",
        ("run",),
    ),
    "reference": Kind(
        "Reference",
        "Each sampled pair with its label, stratum and weight, for your own analysis.",
        ("sample", "run", "deidentified"),
    ),
    "verdicts": Kind("Verdicts", "Every answer with its coder and time, corrections included."),
    "queue": Kind(
        "Queue", "The pairs that still need verdicts, in the order that coders get them."
    ),
    "scores": Kind(
        "Scores",
        "A run’s probabilities, exactly as they were given, and recalibrated after an audit.",
        ("run",),
    ),
    "narratives": Kind(
        "Narratives", "The original, unredacted text, with years, severities and coded fields."
    ),
}


@dataclass(frozen=True)
class Export:
    file_name: str
    content_type: str
    chunks: Iterator[bytes]


def export(
    *,
    study: Study,
    kind: str,
    file_name: str,
    actor: User | None,
    run: str | None = None,
    sample: int | None = None,
    deidentified: bool = False,
    progress: Progress = unwatched,
) -> Export:
    """Logged before any byte is handed out."""
    if kind not in KINDS:
        raise Refusal(f"“{kind}” is not an export. The exports are {', '.join(KINDS)}.")
    # Ignoring the option would hand out ids to someone who believes that there are none.
    if deidentified and kind != "reference":
        raise Refusal("Only the reference has a de-identified variant.")
    form = format_of(file_name)
    reading_begins.send(Export, study=study)
    if kind == "reference":
        drawn, scored = _sample_and_run(study, sample, run)
        sheet = reference.reference(drawn, scored, deidentified)
        about = [f"sample {drawn.number}", f"run {scored}", *["de-identified"] * deidentified]
    elif kind in ("scores", "dataset"):
        scored = find_run(study, run or (routed_run(study) if kind == "dataset" else None))
        sheet = (columns.scores if kind == "scores" else dataset)(study, scored)
        about = [f"run {scored}"]
    else:
        plain = {"narratives": columns.narratives, "queue": work.queue, "verdicts": work.verdicts}
        sheet = plain[kind](study)
        about = ["with original text"] * (kind == "narratives")
    chunks = encode(sheet, file_name, progress)
    log_event(study, actor, "exported", ", ".join([f"{kind} as {form.name}", *about]))
    return Export(file_name, form.content_type, chunks)


def export_dictionary(
    *,
    study: Study,
    file_name: str,
    run: str | None = None,
    sample: int | None = None,
    deidentified: bool = False,
) -> Export:
    """The text that goes with the reference that `export` gives for the same arguments."""
    text = reference.dictionary(*_sample_and_run(study, sample, run), file_name, deidentified)
    return Export(f"{file_name}.dictionary.txt", "text/plain; charset=utf-8", iter([text.encode()]))


def routed_run(study: Study) -> str | None:
    """The data set's default. A run added later, for comparison, has none of its certificates."""
    routed = RoutedQuestion.objects.filter(route__study=study, ended=False)
    runs = routed.order_by("route__number").values_list("route__run__name", flat=True)
    return runs.filter(RoutedQuestion.LIVE).last() or runs.last()


def _sample_and_run(study: Study, sample: int | None, run: str | None) -> tuple[Sample, Run]:
    drawn = find_sample(study, sample)
    return drawn, find_run(study, run) if run else drawn.run
