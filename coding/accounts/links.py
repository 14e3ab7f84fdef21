"""One-time links, with which a person sets a password. No mail server is involved."""

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode


def one_time_path(user: User) -> str:
    """It works until a password is set. Whoever holds it can become this user."""
    name = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set_password", args=[name, default_token_generator.make_token(user)])
