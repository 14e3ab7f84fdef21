"""Declaring an endpoint. One declaration gives its route, its access rule and its schema."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from itertools import groupby
from typing import Annotated, Any, get_type_hints

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import RequestDataTooBig
from django.http import Http404
from django.http.response import HttpResponseBase
from django.urls import URLPattern, path
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, views
from rest_framework.fields import FileField
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from coding.access import find_member
from coding.errors import Refusal
from doubleread.api.shapes import Json, serializer, serializer_of
from doubleread.api.tokens import BearerToken

ANALYST, SUPERVISOR, EITHER = ("analyst",), ("supervisor",), ("analyst", "supervisor")
NO_STUDY = ()

Handler = Callable[..., Any]


class Problem:
    detail: Annotated[str, "The cause, in words. Nothing has changed."]


@dataclass(frozen=True)
class Each:
    """A list whose rows are dear to describe, so that only those of the page asked for are."""

    rows: Any
    describe: Callable[[Any], Any]


class Pages(PageNumberPagination):
    page_size, max_page_size = 100, 1000
    page_size_query_param = "page_size"


@dataclass(frozen=True)
class Endpoint:
    """The handler gets the member (the user, where there is no study) and the route's parts.

    Its keyword-only parameters are the query of a GET and the body of anything else; `takes` is a
    shape whose fields may all be left out. `gives` is a shape, `Json`, or `bytes` for a file.
    A route with roles lies below its study.
    """

    handler: Handler
    method: str
    route: str
    roles: tuple[str, ...]
    status: int
    takes: type | None = None
    gives: Any = None
    paged: bool = False

    @property
    def path(self) -> str:
        return f"studies/<slug:slug>/{self.route}" if self.roles else self.route

    @cached_property
    def form(self) -> Any:
        name = self.handler.__name__.title().replace("_", "")
        if self.takes:
            hints = get_type_hints(self.takes, include_extras=True)
            return serializer(name, hints, optional=hints)
        named = [p for p in signature(self.handler).parameters.values() if p.kind == p.KEYWORD_ONLY]
        optional = [p.name for p in named if p.default is not p.empty]
        return serializer(name, {p.name: p.annotation for p in named}, optional)

    @cached_property
    def answer(self) -> Any:
        return None if self.gives in (None, Json, bytes) else serializer_of(self.gives)


ENDPOINTS: list[Endpoint] = []


def endpoint(line: str, roles: tuple[str, ...], **details: Any) -> Callable[[Handler], Handler]:
    """`line` is a method and a route, such as `POST samples/`."""
    method, _, route = line.partition(" ")
    details.setdefault("status", 200 if "gives" in details else 204)

    def register(handler: Handler) -> Handler:
        ENDPOINTS.append(Endpoint(handler, method, route, roles, **details))
        return handler

    return register


def url_patterns() -> list[URLPattern]:
    patterns = []
    for route, group in groupby(sorted(ENDPOINTS, key=lambda e: e.path), lambda e: e.path):
        methods = {declared.method.lower(): _method(declared) for declared in group}
        view = type("Endpoint", (_View,), methods).as_view()  # type: ignore[attr-defined]
        # The token takes the place of the sign-in, and `_View` lets nobody in without one.
        patterns.append(path(route, login_not_required(view)))
    return patterns


class _View(GenericAPIView):  # type: ignore[type-arg]
    authentication_classes = [BearerToken]
    parser_classes = [JSONParser, MultiPartParser]
    pagination_class = Pages
    metadata_class = None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A download is not JSON, so no `Accept` header is refused."""
        return super().perform_content_negotiation(request, force=True)

    def get_exception_handler(self) -> Any:
        return _explain


def _explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, 400)
    if isinstance(error, exceptions.ValidationError):
        return Response({"detail": _in_words(error.detail)}, 400)
    if isinstance(error, exceptions.UnsupportedMediaType):
        return Response(
            {"detail": "Send application/json, or multipart/form-data with a file."}, 400
        )
    if isinstance(error, RequestDataTooBig | RecursionError):
        return Response({"detail": "The body is too large, or too deeply nested."}, 400)
    # One answer for all that is missing or out of bounds, so that neither can be told apart.
    missing = isinstance(error, Http404)
    return views.exception_handler(exceptions.NotFound() if missing else error, context)


def _in_words(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{name}: {_in_words(cause)}" for name, cause in detail.items())
    return " ".join(map(_in_words, detail)) if isinstance(detail, list) else str(detail)


def _input(declared: Endpoint, request: Request) -> dict[str, Any]:
    reads = declared.method == "GET"
    given = request.query_params if reads else request.data
    form = declared.form(data=given)
    form.is_valid(raise_exception=True)
    # A misspelt option, silently ignored, would do something other than what was meant.
    allowed = {*form.fields, *(("page", "page_size") if declared.paged else ())}
    if unknown := sorted({*given} - allowed or (() if reads else request.query_params)):
        takes, where = ", ".join(sorted(allowed)) or "nothing", "query" if reads else "body"
        raise Refusal(f"“{unknown[0]}” is not understood. The {where} takes {takes}.")
    return form.validated_data


def _method(declared: Endpoint) -> Handler:
    def respond(view: _View, request: Request, **parts: Any) -> HttpResponseBase:
        caller: Any = request.user
        if declared.roles:
            caller = find_member(caller, parts.pop("slug"), *declared.roles)
        result = declared.handler(caller, **parts, **_input(declared, request))
        if declared.gives is bytes:
            return result
        if declared.paged:
            each = result if isinstance(result, Each) else Each(result, lambda row: row)
            page = [each.describe(row) for row in view.paginate_queryset(each.rows) or ()]
            return view.get_paginated_response(declared.answer(page, many=True).data)
        return Response(
            declared.answer(result).data if declared.answer else result, declared.status
        )

    return _documented(declared)(respond)


def _documented(declared: Endpoint) -> Any:
    summary, _, more = (declared.handler.__doc__ or "").partition("\n")
    reads, fields = declared.method == "GET", declared.form().fields.values()
    uploads = any(isinstance(field, FileField) for field in fields)
    body = "multipart/form-data" if uploads else "application/json"
    answers: dict[Any, Any] = dict.fromkeys((400, 401, 404), serializer_of(Problem))
    if declared.gives is bytes:
        answers[declared.status, "*/*"] = bytes
    elif declared.answer:
        answers[declared.status] = declared.answer(many=declared.paged)
    else:
        answers[declared.status] = declared.gives and dict
    return extend_schema(
        operation_id=declared.handler.__name__,
        summary=summary,
        description=" ".join(more.split()),
        tags=[declared.handler.__module__.rpartition(".")[2]],
        extensions={"x-roles": list(declared.roles)},
        parameters=[declared.form] if reads and fields else [],
        request={body: declared.form} if fields and not reads else None,
        responses=answers,
    )
