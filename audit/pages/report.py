"""An audit to take away: one HTML file that needs nothing else, or a few lines of text."""

from base64 import b64encode
from datetime import datetime

from django.conf import settings
from django.contrib.auth.models import User
from django.template.loader import render_to_string

from audit.models import Snapshot
from audit.pages.glossary import GLOSSARY
from audit.pages.parts import TITLES, Json, Scope, measure, table
from audit.pages.sections import SECTIONS
from coding.charts import Table
from coding.events import log_event

IN_TEXT = ("precision", "recall", "f1", "prevalence", "kappa", "brier", "ece")


def methods(results: Json) -> Json:
    """The context of `audit/methods.html`."""
    inputs, overall = results["inputs"], results["overall"]
    return {"inputs": inputs, "overall": overall, "strata": _strata(results)}


def snapshot_report(*, snapshot: Snapshot, actor: User | None) -> str:
    log_event(snapshot.sample.study, actor, "exported", f"the report of audit {snapshot.pk}")
    return html_report(snapshot.results_today(), snapshot.created)


def html_report(results: Json, created: datetime) -> str:
    scope, sections = Scope(results), []
    for section in SECTIONS.values():
        parts = [
            (part, part.chart and b64encode(part.chart.svg(themed=False).encode()).decode())
            for part in section.parts(scope)
        ]
        sections += [(section.title, parts)] if parts else []
    styles = [settings.ASSETS / "static" / name for name in ("doubleread.css", "report.css")]
    context = {
        "sections": sections,
        "created": created,
        "style": "".join(path.read_text("utf-8") for path in styles),
        "glossary": sorted(GLOSSARY.items()),
        "demo": settings.DEMO,
    }
    return render_to_string("audit/report.html", context | methods(results))


def text_report(results: Json) -> str:
    scope = Scope(results)
    lines = [render_to_string("audit/about.txt", methods(results)).strip(), ""]
    width = max(len(name) for name, _ in scope.blocks)
    for name, block in scope.questions.items():
        leads = (f"{name:{width}}  Trust its flags?", f"{'':{width}}  Sum its probabilities?")
        for lead, found in zip(leads, block["findings"].values(), strict=True):
            lines.append(f"{lead} {found['answer']}. {found['detail']}")
    notes: dict[str, int] = {}
    for keys in (IN_TEXT[:3], IN_TEXT[3:]):
        rows = [["", *(TITLES[key] for key in keys)]]
        for name, block in scope.blocks:
            rows.append([name])
            for cell in (measure(block, key) for key in keys):
                mark = f" [{notes.setdefault(cell.note, len(notes) + 1)}]" if cell.note else ""
                rows[-1].append(cell.text + f" ({cell.small})" * bool(cell.small) + mark)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += [
            "",
            *("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows),
        ]
    lines += ["", *(f"[{number}] {note}" for note, number in notes.items())]
    return "\n".join(
        [*lines, "Direct estimates with 95% intervals. --json or --report gives the rest."]
    )


def _strata(results: Json) -> Table | None:
    inputs = results["inputs"]
    if "strata" not in inputs:
        return None
    cells = zip(
        results["questions"], inputs["stratum_labels"], inputs["stratum_sizes"], strict=True
    )
    rows = [
        [
            name,
            str(inputs["question_versions"][name]),
            *map("{:,} of {:,}".format, labels, sizes, strict=True),
        ]
        for name, labels, sizes in cells
    ]
    return table("Labels and pairs per stratum", ["Question", "Version", *inputs["strata"]], rows)
