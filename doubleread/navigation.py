"""The frame around every page: the study's name, and the sections open to the person's roles."""

from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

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

    def url(name: str) -> str:
        try:
            return reverse(name, args=[member.study.slug])
        except NoReverseMatch:
            return "/"

    def sections() -> list[Section]:
        """A page belongs to the section with the longest address that its own begins with."""
        urls = {title: url(name) for title, name, roles in SECTIONS if roles & set(member.roles)}
        current = max(filter(request.path.startswith, urls.values()), key=len, default=None)
        return [Section(title, url, url == current) for title, url in urls.items()]

    return {"demo": settings.DEMO, "member": member, "study": member.study, "sections": sections}
