"""Every setting, read from the environment. docs/operators.md lists the variables."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from environ import Env

from biopodium.environment import (
    address,
    all_or_none,
    one_of,
    secret_key,
    site_url,
    text,
    whole_number,
)

django_stubs_ext.monkeypatch()

PACKAGE = Path(__file__).resolve().parent
DATA = Path(text("BIOPODIUM_DATA", "data")).resolve()
DATA.mkdir(mode=0o700, parents=True, exist_ok=True)
for folder in ("files", "incoming", "cache", "broker"):
    (DATA / folder).mkdir(exist_ok=True)

# The site

DEBUG = False
SECRET_KEY = secret_key(DATA / "secret-key")
SITE_URL = site_url()
ALLOWED_HOSTS = [urlsplit(SITE_URL).hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [SITE_URL]
ROOT_URLCONF = "biopodium.urls"
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "biopodium.formats"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

# An https address means that one proxy stands in front and ends TLS.
BEHIND_PROXY = SITE_URL.startswith("https:")
if BEHIND_PROXY:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

SECURE_CSP = {
    "default-src": ["'self'"],
    "img-src": ["'self'", "data:"],
    "base-uri": ["'none'"],
    "object-src": ["'none'"],
    "frame-ancestors": ["'none'"],
}

INSTALLED_APPS = [
    "biopodium",
    "leaderboard",
    "submissions",
    "teams",
    "competitions",
    "accounts",
    "jobs",
    "biopodium.admin_site.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "allauth.socialaccount.providers.orcid",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "leaderboard.caching.serve_cached_pages",  # first, so that it keeps the others' headers too
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "submissions.upload_limits.UploadLimits",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel holds the templates inside the package, a checkout beside it.
        "DIRS": [
            next(p for p in (PACKAGE / "templates", PACKAGE.parent / "templates") if p.is_dir())
        ],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["competitions.templatetags.site"],
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

LOG_LEVEL = one_of("LOG_LEVEL", "INFO", "DEBUG", "WARNING", "ERROR")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        **{app: {"level": LOG_LEVEL} for app in ("jobs", "submissions")},
    },
}

# Database, caches and files

database: dict[str, Any]
if url := address("DATABASE_URL", "postgres://USER:PASSWORD@HOST/NAME", "postgres", "postgresql"):
    database = Env.db_url_config(url)
    # Without these, a server that vanishes holds its connections for hours.
    timeouts = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
    database["OPTIONS"] = timeouts | database.get("OPTIONS", {})
else:
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA / "biopodium.sqlite3",
        "OPTIONS": {
            # SQLite ignores FOR UPDATE: the immediate transaction is the lock.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # Results are wide rows, and any write empties a connection's own cache of them.
            # What is mapped counts as a job's memory, so it is no more than 256 MB.
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA mmap_size=268435456"
            ),
        },
    }
DATABASES = {"default": {**database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

# No cache is in Redis, so that its outage refuses nothing.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        # It counts failed logins. At the usual 300 entries, other traffic would wipe the counts.
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
    "process": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 2000},
    },
    "plots": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "LOCATION": "plots",
        "TIMEOUT": None,
    },
}

MEDIA_ROOT = DATA / "files"
FILE_UPLOAD_TEMP_DIR = DATA / "incoming"
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 200
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
MAX_UPLOAD_BYTES = whole_number("MAX_UPLOAD_MB", 1024) * 2**20
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "jobs.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

if bucket := text("S3_BUCKET"):
    # boto3 reads its AWS_* variables itself: the keys, the region and the endpoint.
    all_or_none("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    STORAGES["default"] = {"BACKEND": "jobs.s3.Bucket", "OPTIONS": {"bucket_name": bucket}}

# Background work

JOB_SECONDS = whole_number("JOB_SECONDS", 900)
JOB_MEMORY_MB = whole_number("JOB_MEMORY_MB", 4096)
JOB_LEASE_SECONDS = whole_number("JOB_LEASE_SECONDS", 20)
MAX_WAIT_SECONDS = whole_number("MAX_WAIT_SECONDS", 600)
REDIS_URL = address("REDIS_URL", "redis://HOST:6379/0", "redis", "rediss")

# Mail

DEFAULT_FROM_EMAIL = text("EMAIL_FROM", f"Biopodium <noreply@{urlsplit(SITE_URL).hostname}>")
EMAIL_URL = address(
    "EMAIL_URL", "smtp+tls://USER:PASSWORD@HOST:587", "smtp", "smtp+tls", "smtp+ssl"
)
# Mail is first kept as a job. A worker then hands it to "delivery".
MAILERS: dict[str, dict[str, Any]] = {"default": {"BACKEND": "jobs.mail.QueuedBackend"}}
if EMAIL_URL:
    server = Env.email_url_config(EMAIL_URL)
    MAILERS["delivery"] = {
        "BACKEND": "django.core.mail.backends.smtp.EmailBackend",
        "OPTIONS": {
            "host": server["EMAIL_HOST"],
            "port": server["EMAIL_PORT"],
            "username": server["EMAIL_HOST_USER"],
            "password": server["EMAIL_HOST_PASSWORD"],
            "use_tls": server.get("EMAIL_USE_TLS"),
            "use_ssl": server.get("EMAIL_USE_SSL"),
            "timeout": 15,
        },
    }
else:
    MAILERS["delivery"] = {
        "BACKEND": "jobs.mail_files.ReadableFiles",
        "OPTIONS": {"file_path": DATA / "mail"},
    }

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "accounts.adapter.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_FORM_CLASS = "accounts.signup.SignupFields"
ACCOUNT_EMAIL_VERIFICATION = "mandatory" if EMAIL_URL else "optional"
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ALLAUTH_TRUSTED_PROXY_COUNT = int(BEHIND_PROXY)
MFA_TOTP_ISSUER = "Biopodium"
SOCIALACCOUNT_AUTO_SIGNUP = False
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if all_or_none("ORCID_CLIENT_ID", "ORCID_SECRET"):
    SOCIALACCOUNT_PROVIDERS["orcid"] = {
        "APPS": [{"client_id": text("ORCID_CLIENT_ID"), "secret": text("ORCID_SECRET")}]
    }
if all_or_none("OIDC_CLIENT_ID", "OIDC_SECRET", "OIDC_URL"):
    issuer = address("OIDC_URL", "https://login.example.org", "https", "http")
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "APPS": [
            {
                "provider_id": "sso",
                "name": text("OIDC_NAME", "Single sign-on"),
                "client_id": text("OIDC_CLIENT_ID"),
                "secret": text("OIDC_SECRET"),
                "settings": {"server_url": issuer},
            }
        ]
    }

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "accounts.api.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
    "PAGE_SIZE": 100,
    "DEFAULT_THROTTLE_CLASSES": ["accounts.api.Throttle"],
    "DEFAULT_THROTTLE_RATES": {"user": f"{whole_number('API_REQUESTS_PER_MINUTE', 600)}/min"},
    "NUM_PROXIES": int(BEHIND_PROXY),
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "accounts.refusals.api_reply",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Biopodium",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "ENUM_NAME_OVERRIDES": {"SubmissionState": "submissions.models.Submission.State"},
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}
