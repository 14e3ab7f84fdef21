"""Below a study's address."""

from django.urls import path

from review.team.views import progress

urlpatterns = [
    path("", progress.overview, name="progress"),
    path("batches/<int:batch_id>/priority/", progress.priority, name="priority"),
]
