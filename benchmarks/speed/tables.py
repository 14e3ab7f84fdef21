"""The measurements as Markdown: the targets, and then every figure."""

from collections.abc import Callable

Figures = dict[str, float]
SMALL, PEER, LARGE = 10_000, 100_000, 5_000_000
DASHBOARDS = ("page /", "page /disputes/", "page /audit/")
LOADS = ("import", "import of verdicts", "audit", "export")


def _imported(figures: Figures) -> float:
    return figures["command import_narratives"] + figures["command import_scores"]


def _targets(at: Callable[[int], Figures], peer: Figures) -> dict[str, Callable[[], float]]:
    def sooner(name: str) -> Callable[[], float]:
        return lambda: peer[name] / at(PEER)[name]

    def under(load: str) -> Callable[[], float]:
        return lambda: at(LARGE)[f"loop p95 during {load}"] / at(LARGE)["loop p95 idle"]

    return {
        "Submit and get the next narrative | 20× Label Studio": sooner("loop"),
        "Eight coders at once | 20× Label Studio": lambda: 1 / sooner("team per second")(),
        "The loop at 5,000,000 against 10,000 | at most 1.5×": lambda: (
            at(LARGE)["loop"] / at(SMALL)["loop"]
        ),
        **{
            f"Its 95th percentile during an {load} | at most 5× idle": under(load) for load in LOADS
        },
        "Import by API, 100,000 rows | 20× Label Studio": lambda: (
            peer["import"] / at(PEER)["API import"]
        ),
        "Import by command, 100,000 rows | 20× Label Studio": lambda: (
            peer["import"] / _imported(at(PEER))
        ),
        "Import by API, rows a second at 5,000,000 | 20× Label Studio": lambda: (
            peer["import"] / PEER * LARGE / at(LARGE)["API import"]
        ),
        "Import by command, rows a second at 5,000,000 | 20× Label Studio": lambda: (
            peer["import"] / PEER * LARGE / _imported(at(LARGE))
        ),
        "Import at 5,000,000 against a bare read and insert | at most 2.5×": lambda: (
            _imported(at(LARGE)) / at(LARGE)["bare import"]
        ),
        "Export of narratives and data set, from the page | 100× Label Studio": lambda: (
            peer["export"] / (at(PEER)["page export narratives"] + at(PEER)["page export dataset"])
        ),
        "First usable narrative | 10× Label Studio": sooner("first narrative"),
        "Slowest of progress, disputes and audit, 5,000,000 against 10,000 | at most 3×": lambda: (
            max(at(LARGE)[page] / at(SMALL)[page] for page in DASHBOARDS)
        ),
    }


def _ratio(measure: Callable[[], float]) -> str:
    try:
        return f"{measure():,.1f}×"
    except KeyError:
        return "not measured"


def tables(results: dict[str, Figures]) -> str:
    peer = results.get("Label Studio", {})
    targets = [
        _targets(lambda rows, name=name: results[f"{name} {rows}"], peer)
        for name in ("SQLite", "PostgreSQL")
    ]
    lines = ["| Work | Target | SQLite | PostgreSQL |", "| --- | --- | --: | --: |"]
    lines += [f"| {row} | {' | '.join(_ratio(t[row]) for t in targets)} |" for row in targets[0]]
    lines += ["", f"| Figure | {' | '.join(results)} |", "| --- |" + " --: |" * len(results)]
    for name in dict.fromkeys(name for figures in results.values() for name in figures):
        cells = (f"{figures[name]:.3g}" if name in figures else "" for figures in results.values())
        lines.append(f"| {name} | {' | '.join(cells)} |")
    return "\n".join(lines)
