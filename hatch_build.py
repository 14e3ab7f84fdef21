"""Puts htmx into `static/` when the package is built, so that an installation needs no Node.js."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Htmx(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        pinned = json.loads((root / "package.json").read_bytes())["dependencies"]["htmx.org"]
        served = root / "static/htmx.min.js"
        if served.exists() and f'version="{pinned}"' in served.read_text():
            return
        if not (npm := shutil.which("npm")):
            raise SystemExit("Building Doubleread needs npm, from Node.js 26, to fetch htmx.")
        subprocess.run([npm, "ci", "--ignore-scripts", "--no-audit"], cwd=root, check=True)
        shutil.copyfile(root / "node_modules/htmx.org/dist/htmx.min.js", served)
