"""Label Studio at 100,000 records, by the shared script, and any page's first narrative."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping

from playwright.sync_api import sync_playwright

from benchmarks.speed.installation import SHARED

ROWS = 100_000


def first_narrative(url: str, cookies: Mapping[str, str], selector: str) -> tuple[float, float]:
    """Median seconds until a browser with a cold cache can answer, and the KB of JS and CSS."""
    origin, times = "/".join(url.split("/")[:3]), []
    sizes = """performance.getEntriesByType("resource")
        .filter(entry => /\\.(js|css)(\\?|$)/.test(entry.name))
        .reduce((sum, entry) => sum + entry.decodedBodySize, 0)"""
    with sync_playwright() as playwright:
        # Nothing but this machine is to be asked for anything, whatever a page links to.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[rules])
        for _ in range(7):
            with browser.new_context() as context:
                context.add_cookies(
                    [{"name": n, "value": v, "url": origin} for n, v in cookies.items()]
                )
                page = context.new_page()
                time.sleep(1)
                page.goto(url, wait_until="commit")
                ready = f"() => document.querySelector({selector!r}) && performance.now()"
                times.append(page.wait_for_function(ready, polling=10).json_value() / 1000)
                kilobytes = page.evaluate(sizes) / 1000
    return statistics.median(times), kilobytes


def measure_label_studio(port: int) -> dict[str, float]:
    sys.path.append(str(SHARED / "peers"))
    import label_studio_loop as peer

    script = [sys.executable, peer.__file__, f"--port={port}", f"--rows={ROWS}", "--seconds=60"]
    lines = subprocess.check_output([*script, "--steps", "solo", "team"], text=True).splitlines()
    steps = {step["step"]: step for step in map(json.loads, lines)}
    project = steps["import"]["project"]
    url = f"http://127.0.0.1:{port}/projects/{project}/data?labeling=1"
    cookies = peer.User(port, "coder0").http.cookies.get_dict()
    seconds, kilobytes = first_narrative(url, cookies, "input[name=yes]")

    admin, start = peer.User(port, "admin"), time.perf_counter()
    everything = {"exportType": "CSV", "download_all_tasks": "true"}
    admin.http.get(
        f"{admin.base}/api/projects/{project}/export", params=everything
    ).raise_for_status()
    return {
        "export": time.perf_counter() - start,
        "import": steps["import"]["seconds"],
        "loop": steps["solo"]["loop"]["p50_ms"] / 1000,
        "team per second": steps["team"]["rounds_per_s"],
        "first narrative": seconds,
        "assets KB": kilobytes,
    }
