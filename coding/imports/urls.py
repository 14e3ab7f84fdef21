from django.urls import include, path

from coding.imports import upload_views, views

data = [
    path("", views.data, name="data"),
    path("add/<slug:kind>/", upload_views.choose_file, name="choose_file"),
    path("uploads/<int:upload_id>/", upload_views.upload_page, name="upload"),
    path("importing/<int:job_id>/", upload_views.importing, name="importing"),
    path("uploads/<int:upload_id>/problems/", upload_views.problems, name="upload_problems"),
    path("uploads/<int:upload_id>/discard/", upload_views.discard, name="discard_upload"),
]

urlpatterns = [
    path("new-study/", views.new_study, name="new_study"),
    path("new-study/example/", views.example_codebook, name="example_codebook"),
    path("administration/erase/", views.erase, name="erase_narrative"),
    path("studies/<slug:slug>/data/", include(data)),
]
