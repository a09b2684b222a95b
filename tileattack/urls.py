from django.urls import include, path
from django.views.i18n import JavaScriptCatalog

from corpora import kinds
from corpora.crowd import views
from research.api import api
from tileattack.web import errors, metrics

handler500 = errors.server_error

urlpatterns = [
    path("", views.home, name="home"),
    path("play/<slug:slug>/", views.play, name="play"),
    *(path("", include(kind.urls)) for kind in kinds.registered.values()),
    path("", include("research.console.urls")),
    path("", include("research.console.annotating_views")),
    path("", include("research.studies.urls")),
    path("accounts/", include("accounts.urls")),
    path("api/", api.urls),
    path("metrics", metrics.scrape, name="metrics"),
    path("translations.js", JavaScriptCatalog.as_view(), name="translations"),
]
