from django.urls import path

from review.routing import views

urlpatterns = [
    path("routes/", views.routes_page, name="routes"),
    path("routes/hours.svg", views.hours_image, name="route_hours"),
    path("routes/<int:number>/", views.route_page, name="route"),
    path("routes/<int:number>/shift.svg", views.shift_image, name="route_shift"),
]
