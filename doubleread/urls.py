from django.urls import URLPattern, URLResolver, include, path

from audit import drawing
from coding import views

study: list[URLPattern | URLResolver] = [
    path("settings/", views.study_settings, name="settings"),
    path("jobs/<int:job_id>/", views.job_page, name="job"),
    path("draw/", drawing.draw_page, name="draw"),
    path("", include("coding.scoring.urls")),
    path("", include("review.urls")),
    path("", include("audit.urls")),
    path("", include("audit.exports.urls")),
    path("", include("audit.certificate_urls")),
]

urlpatterns = [
    path("", views.home, name="home"),
    path("studies/<slug:slug>/", include(study)),
    path("", include("coding.imports.urls")),
    path("", include("coding.accounts.urls")),
    path("", include("doubleread.api.urls")),
]
