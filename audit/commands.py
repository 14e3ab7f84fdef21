"""The options and the output that the two audit commands share."""

import json
from argparse import ArgumentParser
from datetime import datetime
from typing import Any

from audit.snapshots import TARGET


def add_output_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every result as JSON")
    parser.add_argument("--precision", type=float, default=TARGET, help="the target for flags")


def put_out(results: dict[str, Any], created: datetime, options: dict[str, Any]) -> str:
    return json.dumps(results, indent=1)
