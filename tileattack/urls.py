from django.urls import include, path
from django.views.i18n import JavaScriptCatalog

from research.api import api
from tileattack.web import metrics

urlpatterns = [
    path("", include("game.urls")),
    path("", include("shellnouns.urls")),
    path("", include("research.studies.urls")),
    path("accounts/", include("accounts.urls")),
    path("console/", include("research.urls")),
    path("api/", api.urls),
    path("metrics", metrics.scrape, name="metrics"),
    path("translations.js", JavaScriptCatalog.as_view(), name="translations"),
]
