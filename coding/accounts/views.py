"""Signing in, choosing a password, and the pages that need no sign-in."""

import unicodedata
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import forms, login, views
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from coding.accounts.links import AnyLinkTokens, opens_setup
from coding.accounts.people import add_administrator
from coding.faults import DATABASE_FAULTS

BY_PASSWORD = "coding.accounts.signed_in.Backend"
PASSWORD_HINT = "At least 12 characters. A few unrelated words make a good one."


def attempted_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """The name that django-axes counts attempts under, the same however it is typed."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return unicodedata.normalize("NFKC", typed).strip().lower().replace("\0", "")[:150]


class SignInForm(forms.AuthenticationForm):
    error_messages = {
        **forms.AuthenticationForm.error_messages,
        "invalid_login": "That username and password do not match an account.",
    }

    def clean_username(self) -> str:
        typed = self.cleaned_data["username"]
        user = User.objects.filter(username__iexact=typed).first()
        return user.username if user else typed


class SignIn(views.LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(**context, sso=bool(settings.OIDC_ISSUER))


class PlainPasswordFields:
    fields: dict[str, Any]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        for name, field in self.fields.items():
            field.help_text = PASSWORD_HINT if name.endswith("password1") else ""


class SetPasswordForm(PlainPasswordFields, forms.SetPasswordForm):  # type: ignore[type-arg]
    pass


class ChangePasswordForm(PlainPasswordFields, forms.PasswordChangeForm):
    pass


class SetupForm(PlainPasswordFields, forms.UserCreationForm):  # type: ignore[type-arg]
    pass


class SetPassword(views.PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    form_class = SetPasswordForm
    token_generator = AnyLinkTokens()
    post_reset_login = True
    post_reset_login_backend = BY_PASSWORD
    success_url = "/"

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None


class ChangePassword(views.PasswordChangeView):
    template_name = "accounts/change_password.html"
    form_class = ChangePasswordForm
    success_url = "/"

    def form_valid(self, form: Any) -> HttpResponse:
        messages.success(self.request, "Your password is changed.")
        return super().form_valid(form)


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not opens_setup(token):
        return render(request, "accounts/setup.html", status=404)
    form = SetupForm(request.POST or None)
    if form.is_valid():
        with transaction.atomic():
            user = add_administrator(username=form.save().username, actor=None)
        login(request, user, BY_PASSWORD)
        return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except DATABASE_FAULTS:
        return HttpResponse("no database\n", "text/plain", status=503)
    return HttpResponse("ok\n", "text/plain")
