"""The page of a route's certificate."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from audit.certificates import route_certificate
from coding.access import for_roles
from coding.models.studies import Member
from review.models.routes import Route
from review.routing.status import route_status


@for_roles("analyst")
def certificate_page(request: HttpRequest, member: Member, number: int) -> HttpResponse:
    route = get_object_or_404(Route, study=member.study, number=number)
    context = {
        "route": route,
        "status": route_status(route),
        "certificate": route_certificate(route),
    }
    return render(request, "routes/certificate.html", context)
