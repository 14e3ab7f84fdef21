"""Time every feature through its page, the API and its command, on the twin at several sizes.

    python -m benchmarks.speed OUT [--rows 10000 100000] [--postgres URL] [--label-studio PORT]

Needs ../shared, Chromium and, at five million rows, 20 GB of disk. OUT keeps the twins and
`results.json`, which the printed tables are made from; a later run replaces what it measures.
"""

import argparse
import json
from pathlib import Path

from benchmarks.speed.features import measure
from benchmarks.speed.installation import Installation, twin
from benchmarks.speed.peer import measure_label_studio
from benchmarks.speed.tables import tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", type=int, nargs="*", default=[10**4, 10**5, 500_000, 5_000_000])
    parser.add_argument("--postgres", metavar="URL", help="a server on which to make databases")
    parser.add_argument("--no-sqlite", action="store_true")
    parser.add_argument("--label-studio", metavar="PORT", type=int, help="a new one, on 127.0.0.1")
    parser.add_argument("--keep", action="store_true", help="leave each installation, to profile")
    args = parser.parse_args()

    args.out.mkdir(parents=True, exist_ok=True)
    file = args.out / "results.json"
    results = json.loads(file.read_text()) if file.exists() else {}

    def keep(name: str, measured: dict[str, float]) -> None:
        results[name] = measured
        file.write_text(json.dumps(results, indent=1))

    if args.label_studio:
        keep("Label Studio", measure_label_studio(args.label_studio))
    servers = {"SQLite": None} if not args.no_sqlite else {}
    servers |= {"PostgreSQL": args.postgres} if args.postgres else {}
    for rows in args.rows:
        data = twin(args.out, rows)
        for name, server in servers.items():
            installation = Installation(args.out / f"{name}-{rows}".lower(), server)
            keep(f"{name} {rows}", measure(installation, data, rows))
            if not args.keep:
                installation.remove()
    print(tables(results))


main()
