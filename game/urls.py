from django.urls import path

from game import appeal_views, views
from game.console import (
    adjudication_views,
    correction_views,
    detector_views,
    document_views,
    evaluation_views,
    label_views,
    learner_views,
    sentence_views,
    voter_views,
)
from game.sockets.consumer import PlayConsumer
from game.workbench import views as annotating_views
from research.console.access import task_path

urlpatterns = [
    path("play/<slug:slug>/invite/", views.invite, name="invite"),
    path("play/<slug:slug>/leaderboard/", views.standings, name="leaderboard"),
    path("play/<slug:slug>/between-rounds/", views.between_rounds, name="between-rounds"),
    path("play/<slug:slug>/labels/", views.labels, name="label-guide"),
    path("play/<slug:slug>/tutorial/", views.learn, name="tutorial"),
    path("play/<slug:slug>/tutorial/<int:item_id>/", views.explain, name="explain"),
    path("play/<slug:slug>/rounds/<int:round_id>/neighbours/", views.neighbours, name="neighbours"),
    path("play/<slug:slug>/rounds/<int:round_id>/flag/", views.flag, name="flag"),
    path("play/<slug:slug>/rounds/<int:round_id>/appeals/", appeal_views.of_round, name="appeals"),
    path("play/<slug:slug>/rounds/<int:round_id>/story/", views.story, name="story"),
    path("accounts/me/rounds/", views.past_rounds, name="past-rounds"),
    path("accounts/me/appeals/withdraw/", appeal_views.withdraw, name="withdraw-appeal"),
    task_path("evaluation/", evaluation_views.evaluation, "evaluation"),
    task_path("evaluation/report.html", evaluation_views.evaluation_file, "evaluation-file"),
    task_path("sentences/", sentence_views.sentences, "sentences"),
    task_path("sentences/<int:item_id>/", sentence_views.sentence, "sentence"),
    task_path("rounds/<int:round_id>/", sentence_views.replay, "replay"),
    task_path("detectors/", detector_views.detectors, "detectors"),
    *adjudication_views.urlpatterns,
    *correction_views.urlpatterns,
    *document_views.urlpatterns,
    *label_views.urlpatterns,
    *learner_views.urlpatterns,
    *voter_views.urlpatterns,
    *annotating_views.urlpatterns,
]
websocket_patterns = [path("ws/play/<slug:slug>/", PlayConsumer.as_asgi())]
