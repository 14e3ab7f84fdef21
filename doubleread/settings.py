"""Settings. Everything that an operator may change comes from the environment."""

import os
import secrets
from pathlib import Path

import dj_database_url
from platformdirs import user_data_path

from doubleread.api.config import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401

# A checkout has its own templates, static files and fixtures; a wheel carries copies.
_package = Path(__file__).resolve().parent
ASSETS = _package / "bundled" if (_package / "bundled").is_dir() else _package.parent
HOME = Path(os.environ.get("DOUBLEREAD_HOME") or user_data_path("doubleread", appauthor=False))
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
DEMO = os.environ.get("DOUBLEREAD_DEMO") == "1"
PUBLIC_URL = os.environ.get("DOUBLEREAD_URL", "http://127.0.0.1:8000").rstrip("/")

_key = HOME / "secret_key"
if not _key.exists():
    _key.write_text(secrets.token_urlsafe(48))
SECRET_KEY = _key.read_text()
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]

if os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dj_database_url.config(conn_max_age=None, conn_health_checks=True)}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(HOME / "doubleread.sqlite3"),
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
                "PRAGMA secure_delete=ON",
            },
            "TEST": {"NAME": str(HOME / "test.sqlite3")},
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "doubleread",
    "audit",
    "review",
    "coding",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "django_q",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "doubleread.urls"
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["coding.templatetags.figures", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "doubleread.navigation.frame",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True
USE_I18N = False
TIME_ZONE = "UTC"
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000

Q_CLUSTER = {
    "name": "doubleread",
    "orm": "default",
    "workers": 2,
    "timeout": 6 * 3600,
    "retry": 7 * 3600,
    "max_attempts": 1,
    "save_limit": -1,
    "poll": 0.2,
    "log_level": "WARNING",
}
