from django.urls import path

from audit.exports import views

urlpatterns = [path("exports/", views.exports_page, name="exports")]
