"""Settings. Everything that an operator may change comes from the environment."""

import multiprocessing
import os
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
from django.utils.csp import CSP

from coding.errors import Refusal
from doubleread.api.config import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from doubleread.installation import data_folder, public_url, secret_key, whole_number

# A checkout has its own templates, static files and fixtures; a wheel carries copies.
_package = Path(__file__).resolve().parent
ASSETS = _package / "bundled" if (_package / "bundled").is_dir() else _package.parent
HOME = data_folder()
DEMO = os.environ.get("DOUBLEREAD_DEMO") == "1"
PUBLIC_URL = public_url(HOME)

_database_url = os.environ.get("DATABASE_URL", "")
if _database_url and not _database_url.startswith(("postgres://", "postgresql://")):
    raise Refusal("DATABASE_URL must begin with postgres://. Leave it unset for SQLite.")
SECRET_KEY = secret_key(HOME, _database_url)

if _database_url:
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
    "axes",
    "django_q",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "doubleread.middleware.NeverStored",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "doubleread.middleware.IdleExpiry",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "doubleread.middleware.ExplainFaults",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "doubleread.urls"
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"

_host = urlsplit(PUBLIC_URL).hostname or ""
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", f"[{_host}]" if ":" in _host else _host]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if os.environ.get("DOUBLEREAD_URL") else []
# `serve` takes the scheme from the public URL, so no header from the proxy has to be trusted.
if PUBLIC_URL.startswith("https:"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
SECURE_CSP = {
    **{name: [CSP.SELF] for name in ("script-src", "style-src", "connect-src", "form-action")},
    **{name: [CSP.NONE] for name in ("default-src", "base-uri", "frame-ancestors")},
    "img-src": [CSP.SELF, "data:"],
}

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "coding.accounts.signed_in.Backend",
]
_validators = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_validators}.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": f"{_validators}.CommonPasswordValidator"},
    {"NAME": f"{_validators}.UserAttributeSimilarityValidator"},
]
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600
SESSION_ENGINE = "coding.accounts.signed_in"
SESSION_COOKIE_AGE = 60 * whole_number("DOUBLEREAD_IDLE_MINUTES", 60)
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
# Cookies ignore the port, so the demo would sign its user out of an installation beside it.
SESSION_COOKIE_NAME = "demo_sessionid" if DEMO else "sessionid"
# One name from one address: a whole office may share the address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_USERNAME_CALLABLE = "coding.accounts.views.attempted_name"
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

OIDC_ISSUER = os.environ.get("DOUBLEREAD_OIDC_ISSUER", "").rstrip("/")
if OIDC_ISSUER:
    OIDC_RP_CLIENT_ID = os.environ.get("DOUBLEREAD_OIDC_CLIENT_ID")
    OIDC_RP_CLIENT_SECRET = os.environ.get("DOUBLEREAD_OIDC_CLIENT_SECRET")
    if not (OIDC_RP_CLIENT_ID and OIDC_RP_CLIENT_SECRET and find_spec("mozilla_django_oidc")):
        raise Refusal(
            "Single sign-on needs DOUBLEREAD_OIDC_CLIENT_ID, DOUBLEREAD_OIDC_CLIENT_SECRET "
            "and the extra doubleread[sso]."
        )
    AUTHENTICATION_BACKENDS.append("coding.accounts.sso.Backend")
    OIDC_RP_SIGN_ALGO, OIDC_USE_PKCE, OIDC_CREATE_USER, OIDC_TIMEOUT = "RS256", True, False, 10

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
FILE_UPLOAD_HANDLERS = [
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "coding.imports.receiving.NamelessFileHandler",
]

# A running job whose worker has been silent for this long is taken to be dead.
JOB_SILENCE_SECONDS = whole_number("DOUBLEREAD_JOB_SILENCE_SECONDS", 30)
# The queue only wakes workers. `coding.jobs` does the retrying, and ignores a repeated delivery.
Q_CLUSTER = {
    "name": "doubleread",
    "orm": "default",
    "workers": whole_number("DOUBLEREAD_WORKERS", 2),
    "timeout": 48 * 3600,
    "retry": 49 * 3600,
    "max_attempts": 1,
    "queue_limit": 1,
    "recycle": 10**9,
    "save_limit": -1,
    "scheduler": False,
    "poll": 0.1,
}
# The cluster forks wherever it can. Under Python's default method its locks would be named
# semaphores, which outlive a killed worker, and each command would start a process to track them.
if "fork" in multiprocessing.get_all_start_methods():
    multiprocessing.set_start_method("fork", force=True)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "discreet": {
            "class": "doubleread.logs.Formatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "discreet", "level": "WARNING"}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": []},
        # Their warnings quote addresses, user names and claims as somebody typed or sent them.
        **{
            name: {"level": "ERROR"}
            for name in ("django.request", "axes", "mozilla_django_oidc", "waitress.queue")
        },
    },
}
