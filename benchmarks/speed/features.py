"""One installation's whole life, timed. A key ends in its unit unless that is seconds."""

import json
import re
import secrets
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.client import Browser
from benchmarks.speed.installation import SEED, Installation
from benchmarks.speed.peer import first_narrative

INSIDE = ("-m", "benchmarks.speed.inside")
STUDY, API = "/studies/twin/", "/api/v1/studies/twin/"
EXPORTS = ("narratives", "scores", "dataset", "verdicts", "queue", "reference")
PAGES = (
    "",
    "disputes/",
    "audit/",
    "data/",
    "runs/",
    "team/",
    "team/agreement/",
    "narratives/?q=unit",
    "routes/",
    "routes/1/",
    "exports/",
)
SCRATCH = "scratch.csv"
MOST_QUEUED, VERDICTS_PER_FILE = 100_000, 250_000


class Results(dict[str, float]):
    def __setitem__(self, name: str, value: float) -> None:
        print(f"  {name}: {value:.4g}", file=sys.stderr)
        super().__setitem__(name, value)

    def time(self, name: str, work: Callable[..., object], *given: Any, repeats: int = 1) -> None:
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            work(*given)
            times.append(time.perf_counter() - start)
        self[name] = statistics.median(times)


def measure(installation: Installation, data: Path, rows: int) -> Results:
    print(installation.home.name, file=sys.stderr)
    results, password = Results(), secrets.token_urlsafe()
    scratch = Installation(installation.home.with_name("bare"), installation.server)
    results["bare import"] = float(scratch.python(*INSIDE, "bare", data)[2])
    scratch.remove()

    installation.python("manage.py", "create_study", "twin", "--codebook", data / "codebook.json")
    token = installation.python(*INSIDE, "accounts", password)[2]
    _commands(installation, data, rows, results)
    installation.python(*INSIDE, "queue", min(rows, MOST_QUEUED))
    with installation.serving() as port:
        analyst, coders = Analyst(port, token), [Browser(port) for _ in range(8)]
        for name, browser in [
            ("analyst", analyst),
            *((f"coder{n}", c) for n, c in enumerate(coders)),
        ]:
            browser.sign_in(name, password)
        _coding(coders, results)
        _pages(analyst, results)
        _under_load(installation, analyst, coders[1:], data, results)
        if rows == MOST_QUEUED:
            ahead = _loop(coders[:1], lambda rounds: rounds < 1000)
            results["loop 1,000 ahead of the team"] = statistics.median(ahead[-50:])
    return results


def _commands(installation: Installation, data: Path, rows: int, results: Results) -> None:
    def command(name: str, *arguments: object, label: str = "") -> None:
        seconds, megabytes, _ = installation.python("manage.py", name, "twin", *arguments)
        label = f"command {name} {label}".strip()
        results[label], results[f"{label} MB"] = seconds, megabytes

    truth = pd.read_csv(data / "truth.csv", index_col="id")
    file = installation.home / SCRATCH

    def simulated(pairs: pd.DataFrame, disputed: float = 0) -> pd.DataFrame:
        """Two simulated coders give the truth, and the second errs on a share of the pairs."""
        true = truth.to_numpy()[
            truth.index.get_indexer(pairs.id), truth.columns.get_indexer(pairs.question)
        ]
        wrong = np.random.default_rng(SEED).random(len(pairs)) < disputed
        both = [pairs.assign(coder=f"coder{6 + n}", verdict=true ^ (wrong * n)) for n in (0, 1)]
        return pd.concat(both).sort_values("id", kind="stable")

    def last_six_questions(ids: pd.Index) -> pd.DataFrame:
        pairs = pd.MultiIndex.from_product([ids, truth.columns[10:]])
        return pairs.to_frame(index=False, name=["id", "question"])

    def import_verdicts(verdicts: pd.DataFrame) -> None:
        for start in reversed(range(0, len(verdicts), VERDICTS_PER_FILE)):
            verdicts[start : start + VERDICTS_PER_FILE].to_csv(file, index=False)
            command("import_verdicts", file)

    command("import_narratives", data / "narratives.csv")
    command("import_scores", data / "scores.csv", "--run=model")
    command("draw", "--run=model", "--hours=14", f"--seed={SEED}")
    installation.python("manage.py", "export", "twin", "queue", "--output", file)
    sampled = pd.read_csv(file)[["id", "question"]]
    import_verdicts(simulated(sampled))
    command("audit", "--json")
    # A fifth as many verdicts as narratives: a million at five million.
    import_verdicts(simulated(last_six_questions(truth.index[: rows // 60]), disputed=0.02))
    command("route", "--run=model", "--precision=0.9", f"--seed={SEED}")
    for kind in EXPORTS:
        command("export", kind, "--output", file, label=kind)
    # For an import while coders work. They may fill the pairs of narratives that are queued.
    installation.python("manage.py", "export", "twin", "queue", "--output", file)
    later = truth.index[rows // 60 : rows // 30].difference(pd.read_csv(file).id)
    simulated(last_six_questions(later))[:VERDICTS_PER_FILE].to_csv(file, index=False)


class Analyst(Browser):
    def __init__(self, port: int, token: str) -> None:
        super().__init__(port)
        self.bearer = {"Authorization": f"Bearer {token}"}

    def api(self, path: str, body: object = None) -> Any:
        sent = None if body is None else json.dumps(body).encode()
        return json.loads(
            self.request(path, sent, {**self.bearer, "Content-Type": "application/json"})
        )

    def finish(self, job: dict[str, Any], study: str = API) -> None:
        start = time.perf_counter()
        while job["state"] in ("queued", "running"):
            # Asking often takes time from the job, and asking seldom adds up to 1% to its figure.
            time.sleep(max(0.05, (time.perf_counter() - start) / 100))
            job = self.api(f"{study}jobs/{job['id']}/")
        if job["state"] != "done":
            raise RuntimeError(job)

    def audit(self) -> None:
        self.finish(self.api(f"{API}audits/", {}))

    def import_twin(self, data: Path, slug: str) -> None:
        """Upload and import both files into a new study."""
        codebook = json.loads((data / "codebook.json").read_text())
        self.api("/api/v1/studies/", {"slug": slug, "codebook": codebook})
        study, edge = f"/api/v1/studies/{slug}/", secrets.token_hex()
        for kind, choices in [("narratives", {}), ("scores", {"run": "model"})]:
            file, part = data / f"{kind}.csv", f"--{edge}\r\nContent-Disposition: form-data; name="
            head = f'{part}"kind"\r\n\r\n{kind}\r\n{part}"file"; filename="{file.name}"\r\n\r\n'
            tail = f"\r\n--{edge}--\r\n"
            headers = self.bearer | {
                "Content-Type": f"multipart/form-data; boundary={edge}",
                "Content-Length": str(len(head) + file.stat().st_size + len(tail)),
            }
            with file.open("rb") as stream:
                body = chain(
                    [head.encode()], iter(partial(stream.read, 2**20), b""), [tail.encode()]
                )
                upload = json.loads(self.request(f"{study}uploads/", body, headers))
            self.finish(self.api(f"{study}uploads/{upload['id']}/import/", choices), study)

    def export(self, kind: str) -> None:
        form = {"kind": kind, "format": "csv", "run": "model", "sample": 1}
        self.request(f"{STUDY}exports/", form, discard=True)


def _loop(coders: list[Browser], more: Callable[[int], bool]) -> list[float]:
    """In turn, submit six answers and get the next narrative, while `more(rounds so far)`."""
    sheets, times = [coder.open_sheet("twin") for coder in coders], []
    while all(sheets) and more(len(times)):
        turn, start = len(times) % len(coders), time.perf_counter()
        sheets[turn] = coders[turn].submit(sheets[turn])
        times.append(time.perf_counter() - start)
    if not all(sheets):
        raise RuntimeError("The queue ran out")
    return times


def _coding(coders: list[Browser], results: Results) -> None:
    for coder in coders:
        _loop([coder], lambda rounds: rounds < 25)  # the shared block
    alone = _loop(coders[:1], lambda rounds: rounds < 200)
    results["loop"], results["loop p95"] = np.percentile(alone, [50, 95])
    start = time.perf_counter()
    with ThreadPoolExecutor(len(coders)) as pool:
        runs = list(pool.map(lambda coder: _loop([coder], lambda rounds: rounds < 100), coders))
    results["team per second"] = sum(map(len, runs)) / (time.perf_counter() - start)
    results["team p95"] = np.percentile(np.concatenate(runs), 95)
    url = f"http://127.0.0.1:{coders[0].port}{STUDY}code/"
    cookies = {name: cookie.value for name, cookie in coders[0].cookies.items()}
    results["first narrative"], results["assets KB"] = first_narrative(url, cookies, ".current")


def _pages(analyst: Analyst, results: Results) -> None:
    for page in PAGES:
        results.time(f"page /{page}", analyst.request, STUDY + page, repeats=5)
    ruling = re.search(
        r"/studies/twin/disputes/\d+/", analyst.request(f"{STUDY}disputes/").decode()
    )
    results.time("page ruling", analyst.request, ruling[0], repeats=5)
    for path in ("disputes/", "audits/1/"):
        results.time(f"API {path}", analyst.api, API + path, repeats=5)
    results.time("page draw preview", analyst.request, f"{STUDY}draw/?run=model&hours=7")
    results.time("API draw preview", analyst.api, f"{API}samples/plan/", {"hours": 7})
    results.time("API audit", analyst.audit)
    for kind in ("narratives", "dataset"):
        results.time(f"page export {kind}", analyst.export, kind)
        address = f"{API}exports/{kind}/?format=csv"
        results.time(f"API export {kind}", analyst.request, address, None, analyst.bearer, True)


def _under_load(
    installation: Installation,
    analyst: Analyst,
    coders: list[Browser],
    data: Path,
    results: Results,
) -> None:
    results["loop p95 idle"] = np.percentile(_loop(coders, lambda rounds: rounds < 200), 95)
    results.time("API import", analyst.import_twin, data, "second")
    loads = {
        "import": lambda: analyst.import_twin(data, "third"),
        "import of verdicts": lambda: installation.python(
            "manage.py", "import_verdicts", "twin", installation.home / SCRATCH
        ),
        "audit": analyst.audit,
        "export": lambda: analyst.export("dataset"),
    }
    for name, load in loads.items():
        with ThreadPoolExecutor(1) as pool:
            working = pool.submit(load)
            times = _loop(coders, lambda rounds, busy=working: rounds < 20 or not busy.done())
            working.result()
        results[f"loop p95 during {name}"] = np.percentile(times, 95)
        results[f"slowest loop during {name}"] = max(times)
