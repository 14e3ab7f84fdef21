"""The API's pages for people: their tokens, and the documentation."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from coding.models.studies import Member
from coding.models.tokens import Token
from doubleread.api.schema import describe, openapi
from doubleread.api.tokens import create_token, revoke_token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as “yearly import”.")
    days = forms.TypedChoiceField(
        label="Expires after",
        choices=[(days, f"{days} days") for days in (7, 30, 90, 365)],
        coerce=int,
        initial=90,
    )


def _api_user(request: HttpRequest) -> Any:
    """The API has nothing for someone who only codes."""
    user: Any = request.user
    if not user.is_superuser and not Member.objects.filter(user=user, is_coder=False).exists():
        raise Http404
    return user


def tokens_page(request: HttpRequest) -> HttpResponse:
    user, form, secret = _api_user(request), TokenForm(request.POST or None), ""
    if form.is_valid():
        # Shown in this response alone: a redirect would have to store it somewhere.
        secret, form = create_token(user=user, **form.cleaned_data), TokenForm()
    tokens = Token.objects.filter(user=user).order_by("-pk")
    context = {"form": form, "secret": secret, "tokens": tokens, "now": timezone.now()}
    return render(request, "api/tokens.html", context | {"address": settings.PUBLIC_URL})


@require_POST
def revoke(request: HttpRequest, token_id: int) -> HttpResponse:
    user = _api_user(request)
    token = get_object_or_404(Token, user=user, pk=token_id)
    revoke_token(token=token, actor=user)
    messages.success(request, f"“{token.name}” is revoked.")
    return redirect("tokens")


def docs_page(request: HttpRequest) -> HttpResponse:
    _api_user(request)
    context = {"sections": describe(openapi()), "address": settings.PUBLIC_URL}
    return render(request, "api/docs.html", context)


def schema_file(request: HttpRequest) -> HttpResponse:
    _api_user(request)
    return JsonResponse(openapi())
