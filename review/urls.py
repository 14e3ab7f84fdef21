"""Below a study's address."""

from django.urls import include, path

from review.views import coder, rulings

urlpatterns = [
    path("code/", coder.code, name="code"),
    path("code/<uuid:token>/", coder.assignment, name="assignment"),
    path("code/<uuid:token>/readable/", coder.still_readable, name="still_readable"),
    path("code/mine/", coder.history, name="history"),
    path("code/mine/<int:number>/", coder.earlier, name="earlier"),
    path("code/skipped/", coder.take_up_skipped, name="take_up_skipped"),
    path("disputes/", rulings.queue, name="disputes"),
    path("disputes/<int:pair_id>/", rulings.ruling, name="ruling"),
    path("", include("review.team.urls")),
    path("", include("review.routing.urls")),
]
