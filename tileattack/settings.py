"""One code path. `DATABASE_URL` and `REDIS_URL` swap the embedded parts for Postgres and Redis."""

import os
from datetime import timedelta
from typing import Any

import environ

from tileattack import environment
from tileattack.home import home_folder, own_secret_key
from tileattack.translations import translated_languages

env = environ.Env()

HOME = home_folder()
UPLOAD_FOLDER = HOME / "uploads"
EXPORT_FOLDER = HOME / "exports"
SNAPSHOT_FOLDER = HOME / "snapshots"
DETECTOR_FOLDER = HOME / "detectors"
os.environ.setdefault("TILEATTACK_VECTOR_CACHE", str(HOME / "vectors"))
PULSE_FILE = env.str("TILEATTACK_PULSE_FILE", "")

PRODUCTION = env.bool("TILEATTACK_PRODUCTION", False)
DEBUG = env.bool("TILEATTACK_DEBUG", False)
SECRET_KEY = os.environ.get("TILEATTACK_SECRET_KEY", "")  # `env` would take a leading $ for a reference.
ALLOWED_HOSTS = environment.words("TILEATTACK_HOSTS")
if PRODUCTION:
    environment.check_production(SECRET_KEY, ALLOWED_HOSTS, DEBUG)
SECRET_KEY = SECRET_KEY or own_secret_key(HOME)
ALLOWED_HOSTS = ALLOWED_HOSTS or ["localhost", "127.0.0.1", "[::1]"]

PROXIES = environment.networks("TILEATTACK_PROXIES")
COUNTRY_HEADER = env.str("TILEATTACK_COUNTRY_HEADER", "")
GUESTS_PER_ADDRESS = environment.count("TILEATTACK_GUESTS_PER_ADDRESS", 500)
SOCKETS_PER_ADDRESS = environment.count("TILEATTACK_SOCKETS_PER_ADDRESS", 500)
PAGE_THREADS = environment.count("TILEATTACK_PAGE_THREADS", 6)
GAME_THREADS = environment.count("TILEATTACK_GAME_THREADS", 4)

ENCODER = environment.absolute_if_folder(env.str("TILEATTACK_ENCODER", ""))
LEARNER_CPU_PERCENT = environment.count("TILEATTACK_LEARNER_CPU_PERCENT", 50)

SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PRODUCTION
SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60 if PRODUCTION else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = PRODUCTION
# A paid worker's secret is in the page's address, so no other site may be told of it.
SECURE_REFERRER_POLICY = "same-origin"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "corpora",
    "research",
    # The kinds of task. The first is the default.
    "game",
    "shellnouns",
    "linking",
    "frontend",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "tileattack.web.policy.content_security_policy",
    "tileattack.web.repeats.each_form_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "corpora.crowd.throttle.TooManyNewcomersMiddleware",
]
ROOT_URLCONF = "tileattack.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "research.console.access.console_link",
            ]
        },
    }
]

STATIC_URL = "/static/"

DATABASES: dict[str, Any]
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "tileattack.sqlite3"}}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # IMMEDIATE takes the write lock at BEGIN. Taken later, it fails at once whatever the timeout.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
else:
    # Detect a dead database server quickly. The system's default would block a thread for two hours.
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "keepalives_count": 3,
        "tcp_user_timeout": 30_000,
    } | DATABASES["default"].get("OPTIONS", {})
# Web processes have a fixed number of threads, so each can keep its connection.
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 2}
CACHES: dict[str, Any]
CHANNEL_LAYERS: dict[str, Any]
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL := env.str("REDIS_URL", ""):
    # The list-based RedisChannelLayer drops idle sockets, and all sockets when Redis restarts.
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [REDIS_URL]},
        }
    }
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.redis.RedisCache",
            "LOCATION": REDIS_URL,
            "OPTIONS": REDIS_OPTIONS,
        }
    }
    CELERY_BROKER_URL = REDIS_URL
    # A page that queues a job must not wait for Redis. Workers wait for it for ever.
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "max_retries": 0,
        "socket_connect_timeout": 2,
        "socket_keepalive": True,
    }
    CELERY_BROKER_CONNECTION_MAX_RETRIES = None
    CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
else:
    CHANNEL_LAYERS = {"default": {"BACKEND": "tileattack.embedded.channel_layer.LocalChannelLayer"}}
    CACHES = {
        "default": {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "OPTIONS": {"MAX_ENTRIES": 100_000},
        }
    }
    CELERY_BROKER_URL = "filesystem://localhost"
    CELERY_BROKER_TRANSPORT = "tileattack.embedded.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HOME / "queue"),
        "data_folder_out": str(HOME / "queue"),
        "control_folder": str(HOME / "queue" / "control"),
        "polling_interval": 0.1,
    }
CELERY_TASK_QUEUES: dict[str, Any] = {
    name: {"routing_key": name} for name in ("celery", "files", "detection", "training")
}
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_BEAT_SCHEDULE = {
    name: {"task": name, "schedule": seconds, "options": {"expires": 30}}
    for name, seconds in (
        ("corpora.tasks.update_silver", 1),
        ("corpora.tasks.tick", 3),
        ("game.tasks.settle", 3),
        ("game.tasks.queue_learning", 3),
    )
}

LOGIN_URL = "log-in"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
# By name and address together, so that one pupil's guesses lock out neither the class nor the name's owner.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_ON_SUCCESS = True
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

if EMAIL_URL := env.str("EMAIL_URL", ""):
    vars().update(env.email_url("EMAIL_URL"))
DEFAULT_FROM_EMAIL = env.str("TILEATTACK_EMAIL_FROM", "tileattack@localhost")
EMAIL_TIMEOUT = 10

# A guest is identified only by this cookie, so it lasts a year.
SESSION_COOKIE_AGE = 365 * 24 * 60 * 60
SESSION_COOKIE_NAME = "tileattack_session"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000
FILE_UPLOAD_MAX_MEMORY_SIZE = 2**18  # A larger body waits for its turn on disk.

LANGUAGE_CODE = "en"
LOCALE_PATHS = [HOME / "locale"]
LANGUAGES = translated_languages(HOME / "locale")
TIME_ZONE = "UTC"

_LOG_FORMAT = environment.choice("TILEATTACK_LOG_FORMAT", "json" if PRODUCTION else "plain", "json", "plain")
_LOG_LEVEL = environment.choice(
    "TILEATTACK_LOG_LEVEL", "info" if PRODUCTION else "warning", "info", "warning"
)
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "tileattack.logs.Plain"}, "json": {"()": "tileattack.logs.Json"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "axes": {"level": "ERROR"},
        **{name: {"level": _LOG_LEVEL.upper()} for name in ("corpora", "tileattack")},
    },
}
