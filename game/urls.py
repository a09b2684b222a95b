from django.urls import path

from game import views

urlpatterns = [
    path("", views.home, name="home"),
    path("play/<slug:slug>/", views.play, name="play"),
    path(
        "play/<slug:slug>/leaderboard/", views.standings, {"template": "game/leaderboard.html"}, "leaderboard"
    ),
    path("play/<slug:slug>/standings/", views.standings, {"template": "game/_standings.html"}, "standings"),
]
