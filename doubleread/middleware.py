"""What holds for every page. It runs on each of a coder's requests, so it must stay cheap."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.base import UpdateError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse

from coding.faults import explain

logger = logging.getLogger(__name__)


class Middleware:
    def __init__(self, respond: Callable[[HttpRequest], HttpResponse]) -> None:
        self.respond = respond

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.respond(request)


class NeverStored(Middleware):
    """Any page may hold a narrative. Static files are answered before this is reached."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.respond(request)
        response["Cache-Control"] = "no-store"
        return response


class IdleExpiry(Middleware):
    """A sign-in lasts for SESSION_COOKIE_AGE from its last save. Activity saves it now and then."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.respond(request)
        fragment = request.method == "GET" and "HX-Request" in request.headers
        if fragment and response.get("Location", "").startswith(reverse(settings.LOGIN_URL)):
            # htmx would follow the redirect and put the sign-in page inside the open one.
            return HttpResponse(status=401, headers={"HX-Refresh": "true"})
        match = request.resolver_match
        polled = fragment or match is None or match.url_name in ("still_readable", "health")
        if not polled and response.status_code < 500 and SESSION_KEY in request.session:
            self._note_activity(request)
        return response

    def _note_activity(self, request: Any) -> None:
        signed_in = getattr(request.user, "last_login", None)
        noted = request.session.get("active") or (signed_in.timestamp() if signed_in else 0)
        if signed_in and time.time() - noted > settings.SESSION_COOKIE_AGE / 60:
            saved_anyway = request.session.modified
            request.session["active"] = time.time()
            # Left to Django, a failure to save would answer 400 to a verdict that has been stored.
            if not saved_anyway:
                with suppress(UpdateError):
                    request.session.save()
                request.session.modified = False


class ExplainFaults(Middleware):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if (cause := explain(error)) is None:
            return None
        logger.error("A request failed", exc_info=error)
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": cause}, status=503)
        if "HX-Request" in request.headers:
            return HttpResponse(cause, "text/plain; charset=utf-8", status=503)
        # Rendered without the request, whose user would need the database.
        return HttpResponse(render_to_string("500.html", {"cause": cause}), status=503)
