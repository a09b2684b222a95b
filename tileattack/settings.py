"""One code path. `DATABASE_URL` and `REDIS_URL` swap the embedded parts for Postgres and Redis."""

from datetime import timedelta
from typing import Any

import environ

from tileattack.home import home_folder, own_secret_key
from tileattack.translations import translated_languages

env = environ.Env()

HOME = home_folder()
UPLOAD_FOLDER = HOME / "uploads"
EXPORT_FOLDER = HOME / "exports"
SNAPSHOT_FOLDER = HOME / "snapshots"
DETECTOR_FOLDER = HOME / "detectors"
SECRET_KEY = env.str("TILEATTACK_SECRET_KEY", "") or own_secret_key(HOME)
DEBUG = env.bool("TILEATTACK_DEBUG", False)
ALLOWED_HOSTS = env.list("TILEATTACK_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
COUNTRY_HEADER = env.str("TILEATTACK_COUNTRY_HEADER", "")
GUESTS_PER_ADDRESS = env.int("TILEATTACK_GUESTS_PER_ADDRESS", 500)

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.sessions",
    "servestatic",
    "django.contrib.staticfiles",
    "axes",
    "corpora",
    "game",
    "shellnouns",
    "research",
    "frontend",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "corpora.throttle.TooManyNewcomersMiddleware",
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
                "research.access.console_link",
            ]
        },
    }
]

# Files are served from the package itself, so there is no collectstatic step. Browsers revalidate them.
STATIC_URL = "/static/"
SERVESTATIC_USE_FINDERS = True
SERVESTATIC_MAX_AGE = 0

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
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CHANNEL_LAYERS: dict[str, Any]
if REDIS_URL := env.str("REDIS_URL", ""):
    # The list-based RedisChannelLayer drops idle sockets, and all sockets when Redis restarts.
    CHANNEL_LAYERS = {
        "default": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [REDIS_URL]},
        }
    }
    CELERY_BROKER_URL = REDIS_URL
else:
    CHANNEL_LAYERS = {"default": {"BACKEND": "tileattack.embedded.channel_layer.LocalChannelLayer"}}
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
CELERY_BEAT_SCHEDULE = {
    name: {"task": name, "schedule": 3, "options": {"expires": 30}}
    for name in ("corpora.tasks.tick", "game.tasks.settle")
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

# A guest has nothing but this cookie.
SESSION_COOKIE_AGE = 365 * 24 * 60 * 60
SESSION_COOKIE_NAME = "tileattack_session"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

LANGUAGE_CODE = "en"
LOCALE_PATHS = [HOME / "locale"]
LANGUAGES = translated_languages(HOME / "locale")
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "axes": {"level": "ERROR"}},
}
