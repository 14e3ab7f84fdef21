"""Follows every link as each role, and holds each page to WCAG 2.2 AA and to a small screen.

Set SCREENSHOTS to a folder to keep a picture of each page.
"""

import os
import re
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import resolve

from coding.studies import create_study
from doubleread.demo.study import build_study
from tests.cast import CODEBOOK, join

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]}
# A laptop, the same at 200% zoom, and a tablet.
SCREENS = [(1280, 800), (640, 400), (768, 1024)]
LINKS = "[...document.querySelectorAll('a[href^=\"/\"]:not([download])')].map(a => a.href)"


def kind_of(url):
    """Pages that differ only in a number, a token or a question are one kind."""
    parts = urlsplit(url)
    match = resolve(parts.path)
    named = [
        v for k, v in match.kwargs.items() if isinstance(v, str) and k not in ("slug", "question")
    ]
    return "-".join([match.url_name, *named, *re.findall(r"(\w+)=", parts.query)])


def faults_of(page, name):
    faults = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        rules = WCAG if scheme == "light" else {"runOnly": ["color-contrast"]}
        for found in Axe().run(page, options=rules).response["violations"]:
            faults.append(f"{name}, {scheme}: {found['id']} at {found['nodes'][0]['html'][:120]}")
    for width, height in reversed(SCREENS):
        page.set_viewport_size({"width": width, "height": height})
        if page.evaluate("document.documentElement.scrollWidth") > width:
            faults.append(f"{name}: wider than a screen of {width}")
    if folder := os.environ.get("SCREENSHOTS"):
        page.evaluate("document.querySelectorAll('img').forEach(image => image.loading = 'eager')")
        page.wait_for_load_state("networkidle")
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)
    return faults


def tour(page, prefix, seen, more=()):
    faults, waiting = [], [page.url, *more]
    page.on(
        "console", lambda said: said.type == "error" and faults.append(f"{page.url}: {said.text}")
    )
    while waiting:
        url = waiting.pop(0)
        if (kind := kind_of(url)) in seen:
            continue
        seen.add(kind)
        response = page.request.get(url)
        assert response.ok, url
        if (
            "html" in response.headers["content-type"]
            and "content-disposition" not in response.headers
        ):
            page.goto(url)
            waiting += page.evaluate(LINKS)
            faults += faults_of(page, f"{prefix}-{kind}")
    return faults


@pytest.mark.parametrize("name", ["empty", "demo"])
def test_every_page_is_accessible(name, transactional_db, page_of):
    if name == "demo":
        study, more = build_study(), ["/studies/demo/draw/?run=learned&hours=2"]
    else:
        study, more = create_study(slug="empty", codebook=CODEBOOK, actor=None), []
    members = [join(study, role, role) for role in ("coder", "supervisor", "analyst")]
    members[-1].user.is_superuser = True
    members[-1].user.save()

    faults, seen = [], set()
    for member in members:
        page, seen = page_of(member), seen - {"home", "progress"}
        faults += tour(page, f"{name}-{member}", seen, more if member.is_analyst else ())
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Password").wait_for()
    assert faults + faults_of(page, "sign-in") == []
    assert {"code", "disputes", "draw", "audit", "routes", "exports", "team"} <= seen
