from django.urls import include, path

urlpatterns = [
    path("", include("game.urls")),
    path("accounts/", include("accounts.urls")),
    path("console/", include("research.urls")),
]
