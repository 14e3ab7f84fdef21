from django.contrib.auth import views
from django.urls import path

urlpatterns = [
    path(
        "sign-in/", views.LoginView.as_view(template_name="accounts/sign_in.html"), name="sign_in"
    ),
    path("sign-out/", views.LogoutView.as_view(), name="sign_out"),
    path(
        "welcome/<uidb64>/<token>/",
        views.PasswordResetConfirmView.as_view(
            template_name="accounts/set_password.html", post_reset_login=True, success_url="/"
        ),
        name="set_password",
    ),
]
