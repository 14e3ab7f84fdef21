"""The frame around every page: the study's name, and the sections open to the person's roles."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse

SECTIONS = (
    ("Code", "code", {"coder"}),
    ("My verdicts", "history", {"coder"}),
    ("Progress", "progress", {"supervisor", "analyst"}),
    ("Data", "data", {"analyst"}),
    ("Runs", "runs", {"analyst"}),
    ("Sample", "draw", {"analyst"}),
    ("Disputes", "disputes", {"supervisor"}),
    ("Audit", "audit", {"analyst"}),
    ("Review", "routes", {"analyst"}),
    ("Export", "exports", {"analyst"}),
    ("Team", "team", {"supervisor", "analyst"}),
    ("Codebook", "codebook", {"supervisor", "analyst"}),
    ("Settings", "settings", {"supervisor", "analyst"}),
)


@dataclass(frozen=True)
class Section:
    title: str
    url: str
    current: bool


def frame(request: HttpRequest) -> dict[str, Any]:
    member = getattr(request, "member", None)
    if member is None:
        return {"demo": settings.DEMO}

    def sections() -> list[Section]:
        """A page belongs to the section with the longest address that its own begins with."""
        open_to = [section for section in SECTIONS if section[2] & set(member.roles)]
        urls = {title: reverse(name, args=[member.study.slug]) for title, name, _ in open_to}
        current = max(filter(request.path.startswith, urls.values()), key=len, default=None)
        return [Section(title, url, url == current) for title, url in urls.items()]

    return {"demo": settings.DEMO, "member": member, "study": member.study, "sections": sections}
