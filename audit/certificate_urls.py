from django.urls import path

from audit import certificate_views

urlpatterns = [
    path("routes/<int:number>/certificate/", certificate_views.certificate_page, name="certificate")
]
