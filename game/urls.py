from django.urls import path

from game import views

urlpatterns = [
    path("", views.home, name="home"),
    path("play/<slug:slug>/", views.play, name="play"),
    path("play/<slug:slug>/invite/", views.invite, name="invite"),
    path("play/<slug:slug>/leaderboard/", views.standings, name="leaderboard"),
    path("play/<slug:slug>/between-rounds/", views.between_rounds, name="between-rounds"),
    path("play/<slug:slug>/tutorial/", views.learn, name="tutorial"),
    path("play/<slug:slug>/tutorial/<int:item_id>/", views.explain, name="explain"),
    path("play/<slug:slug>/rounds/<int:round_id>/neighbours/", views.neighbours, name="neighbours"),
    path("play/<slug:slug>/rounds/<int:round_id>/flag/", views.flag, name="flag"),
]
