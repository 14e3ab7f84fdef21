"""Who may open a study's pages. To anyone else they do not exist."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

from django.forms import BaseForm
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render

from coding.bulk import read_later
from coding.errors import Refusal
from coding.models.studies import Member, Study
from coding.trips import few_trips

View = Callable[..., HttpResponseBase]


def find_member(user: Any, slug: str, *roles: str) -> Member:
    """The user's membership, if it has one of these roles. A paused coder still counts."""
    own = "study_id = (SELECT id FROM coding_study WHERE slug = %s) AND user_id = %s"
    with few_trips():
        studies = read_later(Study, "slug = %s", slug)
        members = read_later(Member, own, slug, user.pk)
    for member, study in zip(members(), studies(), strict=False):
        paused_coder = member.is_coder and member.status == Member.Status.PAUSED
        if set(roles) & set(member.roles) and (paused_coder or member.status == "active"):
            member.user, member.study = user, study
            return member
    raise Http404


def may_create_studies(user: Any) -> bool:
    """Administrators may, and so may anyone who is an analyst somewhere."""
    analyst = Member.objects.filter(user=user.pk, is_analyst=True, status=Member.Status.ACTIVE)
    return user.is_superuser or analyst.exists()


def for_roles(*roles: str) -> Callable[[View], View]:
    """Turn `view(request, member, ...)` into the view for a URL that has the study's `slug`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            member = find_member(request.user, slug, *roles)
            request.member = member  # type: ignore[attr-defined]
            try:
                return view(request, member, **arguments)
            except Refusal as refusal:
                if "HX-Request" in request.headers:
                    return HttpResponse(str(refusal), "text/plain; charset=utf-8", status=400)
                return render(request, "refusal.html", {"refusal": refusal}, status=400)

        guarded.roles = roles  # type: ignore[attr-defined]
        return guarded

    return decorate


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal as the form's error, so that what was typed is kept."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))
