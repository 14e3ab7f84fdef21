"""The administrator's pages: accounts, studies, and the installation's own log."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from coding.access import refusals_on
from coding.accounts import people
from coding.accounts.links import one_time_path
from coding.deletion import delete_study
from coding.errors import Refusal
from coding.members import join_as_staff
from coding.models.studies import Event, Member, Study


def for_administrators(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """The view gets the administrator after the request. To anyone else it does not exist."""

    @wraps(view)
    def guarded(request: Any, **arguments: Any) -> HttpResponse:
        if not request.user.is_superuser:
            raise Http404
        try:
            return view(request, request.user, **arguments)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect("administration")

    return guarded


class AdministratorForm(forms.Form):
    username = forms.CharField(max_length=150, help_text="An existing account, or a new one.")


class DeletionForm(forms.Form):
    confirmation = forms.CharField(label="Type the study’s name to confirm")


@for_administrators
def overview(request: HttpRequest, actor: User) -> HttpResponse:
    form = AdministratorForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            user = people.add_administrator(username=form.cleaned_data["username"], actor=actor)
            if not user.has_usable_password():
                return _show_link(request, user, one_time_path(user))
            messages.success(request, f"{user.username} is an administrator.")
            return redirect("administration")
    current = Member.objects.exclude(status=Member.Status.REMOVED).select_related("study")
    users = User.objects.order_by("username").prefetch_related(Prefetch("member_set", current))
    events = Event.objects.filter(study=None).select_related("actor").order_by("-pk")
    context = {
        "form": form,
        "users": users,
        "studies": Study.objects.order_by("title"),
        "joined": set(current.filter(user=actor, is_analyst=True).values_list("study", flat=True)),
        "page": Paginator(events, 20).get_page(request.GET.get("page")),
    }
    return render(request, "accounts/administration.html", context)


@require_POST
@for_administrators
def change_account(request: HttpRequest, actor: User, user_id: int) -> HttpResponse:
    user, action = get_object_or_404(User, pk=user_id), request.POST.get("action")
    if action == "reset":
        return _show_link(request, user, people.reset_password(user=user, actor=actor))
    if action in ("enable", "disable"):
        people.set_enabled(user=user, enabled=action == "enable", actor=actor)
        messages.success(request, f"The account {user.username} is {action}d.")
    elif action == "demote":
        people.remove_administrator(user=user, actor=actor)
        messages.success(request, f"{user.username} is no longer an administrator.")
    return redirect("administration")


@require_POST
@for_administrators
def join_study(request: HttpRequest, actor: User, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    join_as_staff(study=study, actor=actor)
    messages.success(request, f"You are analyst and supervisor in {study.title}.")
    return redirect("home")


@for_administrators
def deletion(request: HttpRequest, actor: User, study_id: int) -> HttpResponse:
    study, form = get_object_or_404(Study, pk=study_id), DeletionForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            delete_study(study=study, actor=actor, **form.cleaned_data)
            messages.success(request, f"{study.slug} is deleted.")
            return redirect("administration")
    return render(request, "accounts/delete_study.html", {"doomed": study, "form": form})


def _show_link(request: HttpRequest, user: User, path: str) -> HttpResponse:
    context = {"account": user, "link": settings.PUBLIC_URL + path}
    return render(request, "accounts/link.html", context)
