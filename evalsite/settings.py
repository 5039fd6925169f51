"""Embedded by default. The environment selects PostgreSQL, Redis and a public address."""

import hashlib
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF

from evalsite import environment
from evalsite.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from evalsite.home import data_folder, stored_secret_key

env = environ.Env()
HOME = data_folder()

DEBUG = False
SECRET_KEY = env.str("EVALSITE_SECRET_KEY", "") or stored_secret_key(HOME)

# The address that raters' links carry. Empty: the address of the request in hand.
PUBLIC_URL = environment.public_url(env.str("EVALSITE_URL", ""))
PUBLIC_HOST = urlsplit(PUBLIC_URL).hostname or ""
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(PUBLIC_HOST)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# The web server speaks plain HTTP, so an https address means that a proxy stands before it.
BEHIND_PROXY = PUBLIC_URL.startswith("https://")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = [r"^health/$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "evalsite",
    "evalsite.accounts",
    "evalsite.jobs",
    "evalsite.api",
    "bots",
    "annotations",
    "stats",
    "fixtures.studies",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "drf_spectacular_sidecar",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "evalsite.api.middleware.api_routes",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "evalsite.limits.LimitsMiddleware",
    "evalsite.refusals.RefusalMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "evalsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "evalsite.accounts.access.current_project",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "evalsite.templatetags.frame",
            ],
        },
    }
]
FORM_RENDERER = "evalsite.forms.Renderer"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "base-uri": [NONE],
        "object-src": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

DATABASES = {"default": environment.database(env.str("DATABASE_URL", ""), HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES = {
    "default": environment.storage(env.str("EVALSITE_STORAGE_URL", "")),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = HOME / "files"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 << 20
FILE_UPLOAD_PERMISSIONS = 0o600
STATIC_URL = "/static/"
# Served from the installed packages, so no install needs a `collectstatic` step.
WHITENOISE_USE_FINDERS = True

CELERY_BROKER_URL = env.str("CELERY_BROKER_URL", "") or "filesystem://"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 1}
if CELERY_BROKER_URL == "filesystem://":
    CELERY_BROKER_TRANSPORT = "evalsite.jobs.mailbox:Transport"
    MAILBOX: Path = HOME / "broker"
    MAILBOX.mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(MAILBOX),
        "data_folder_out": str(MAILBOX),
        "polling_interval": 0.25,
    }

# Where the chat process listens, and the key that the site presents to it.
CHAT_URL = env.str("EVALSITE_CHAT_URL", "http://127.0.0.1:8001")
CHAT_KEY = hashlib.sha256(f"chat:{SECRET_KEY}".encode()).hexdigest()

CAN_MAIL = bool(env.str("EVALSITE_MAIL_URL", ""))
if CAN_MAIL:
    globals().update(env.email_url("EVALSITE_MAIL_URL"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("EVALSITE_MAIL_FROM", "") or f"evalsite@{PUBLIC_HOST or 'localhost'}"

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# By name and address together, so that a stranger cannot lock somebody out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_CLIENT_IP_CALLABLE = "evalsite.limits.client_address"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_VERBOSE = False
AUTH_USER_MODEL = "accounts.User"
PASSWORD_HASHERS = ["evalsite.accounts.passwords.Hasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "accounts:sign_in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = LOGIN_URL
# Cookies ignore ports, so Django's usual names would clash with other sites on this machine.
SESSION_COOKIE_NAME = "evalsite_session"
CSRF_COOKIE_NAME = "evalsite_csrf"

LANGUAGE_CODE = "en"
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacted": {"()": "evalsite.logs.RedactingFormatter", "fmt": "%(asctime)s %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "redacted"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django.request": {"level": "ERROR"},
        "gunicorn.error": {"handlers": [], "propagate": True},
    },
}
