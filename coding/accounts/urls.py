from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from coding.accounts import administration, views

urlpatterns = [
    path("health/", views.health, name="health"),
    path("setup/<token>/", views.setup, name="setup"),
    path("sign-in/", views.SignIn.as_view(), name="sign_in"),
    # Public, or a sign-in that has expired would be sent back to it with a GET.
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign_out"),
    path("welcome/<uidb64>/<token>/", views.SetPassword.as_view(), name="set_password"),
    path("password/", views.ChangePassword.as_view(), name="change_password"),
    path("administration/", administration.overview, name="administration"),
    path("administration/users/<int:user_id>/", administration.change_account, name="account"),
    path("administration/studies/<int:study_id>/join/", administration.join_study, name="join"),
    path("administration/studies/<int:study_id>/delete/", administration.deletion, name="deletion"),
]

if settings.OIDC_ISSUER:
    from coding.accounts import sso

    urlpatterns += [
        path("sso/", login_not_required(sso.start), name="sso"),
        path(
            "sso/callback/", login_not_required(sso.callback), name="oidc_authentication_callback"
        ),
    ]
