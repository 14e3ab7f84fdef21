from django.urls import path

from coding.scoring import views

urlpatterns = [
    path("runs/", views.run_list, name="runs"),
    path("runs/new/", views.new_run, name="new_run"),
    path("runs/compare/", views.compare_runs, name="compare_runs"),
    path("runs/privacy/", views.privacy_page, name="privacy_screen"),
    path("runs/<int:run_id>/", views.run_page, name="run"),
    path("runs/<int:run_id>/landscape.svg", views.run_landscape, name="run_landscape"),
    path("runs/scoring/<int:scoring_id>/", views.scoring_page, name="scoring"),
    path(
        "runs/scoring/<int:scoring_id>/progress/", views.scoring_progress, name="scoring_progress"
    ),
]
