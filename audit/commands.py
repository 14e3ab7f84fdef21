"""The options and the output that the two audit commands share."""

import json
from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from audit.exports.formats import save
from audit.pages.report import html_report, text_report
from audit.snapshots import TARGET
from coding.errors import Refusal


def add_output_options(parser: ArgumentParser) -> None:
    target = f"the share of flags that should be right (default: {TARGET})"
    parser.add_argument("--precision", type=float, default=TARGET, help=target)
    parser.add_argument("--json", action="store_true", help="print every result as JSON")
    parser.add_argument("--report", type=Path, metavar="FILE", help="write the report, as .html")


def check_report(path: Path | None) -> None:
    """Before the work is done, and so that a slip cannot overwrite a data file."""
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise Refusal(f"The report is an HTML file, so the name {path} must end in .html.")


def put_out(results: dict[str, Any], created: datetime, options: dict[str, Any]) -> str:
    """Write the report if one is wanted, and return what to print."""
    if options["report"]:
        save([html_report(results, created).encode()], options["report"])
    return json.dumps(results, indent=1) if options["json"] else text_report(results)
