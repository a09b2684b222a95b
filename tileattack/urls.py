from django.urls import include, path
from django.views.i18n import JavaScriptCatalog

urlpatterns = [
    path("", include("game.urls")),
    path("accounts/", include("accounts.urls")),
    path("console/", include("research.urls")),
    path("translations.js", JavaScriptCatalog.as_view(), name="translations"),
]
