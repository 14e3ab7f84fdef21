from django.urls import path

from audit.pages import views

urlpatterns = [
    path("audit/", views.latest, name="audit"),
    path("audit/all/", views.audits, name="audits"),
    path("audit/<int:snapshot_id>/<slug:name>/", views.section, name="audit_section"),
    path("audit/<int:snapshot_id>/<slug:name>.svg", views.chart, name="audit_chart"),
    path("audit/<int:snapshot_id>/report.html", views.download, {"kind": "html"}, "audit_report"),
    path("audit/<int:snapshot_id>/results.json", views.download, {"kind": "json"}, "audit_json"),
]
