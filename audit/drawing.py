"""The page on which an analyst plans a sample and draws it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from coding.access import for_roles
from coding.models.studies import Member


@for_roles("analyst")
def draw_page(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "base.html")
