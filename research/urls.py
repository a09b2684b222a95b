from django.urls import path

from research import (
    detector_views,
    export_views,
    quality_views,
    sentence_views,
    settings_views,
    upload_views,
    views,
)
from research.shell_nouns import views as shell_noun_views
from research.studies import views as study_views

task_pages = {
    "": (quality_views.dashboard, "dashboard"),
    "retry/": (quality_views.retry, "retry"),
    "evaluation/": (quality_views.evaluation, "evaluation"),
    "evaluation/report.html": (quality_views.evaluation_file, "evaluation-file"),
    "annotators/": (quality_views.annotators, "annotators"),
    "sentences/": (sentence_views.sentences, "sentences"),
    "sentences/<int:item_id>/": (sentence_views.sentence, "sentence"),
    "sentences/<int:item_id>/adjudicate/": (sentence_views.adjudicate, "adjudicate"),
    "sentences/<int:item_id>/decide/": (sentence_views.decide, "decide"),
    "rounds/<int:round_id>/": (sentence_views.replay, "replay"),
    "adjudicate/": (sentence_views.adjudicate, "adjudicate"),
    "detectors/": (detector_views.detectors, "detectors"),
    "anaphors/": (shell_noun_views.anaphors, "anaphors"),
    "anaphors/<int:anaphor_id>/": (shell_noun_views.anaphor_page, "anaphor"),
    "method/": (shell_noun_views.method, "method"),
    "rating/": (shell_noun_views.ratings, "ratings"),
    "studies/": (study_views.studies, "studies"),
    "studies/new/": (study_views.terms, "study-terms"),
    "studies/<int:study_id>/": (study_views.study_page, "study"),
    "studies/<int:study_id>/terms/": (study_views.terms, "study-terms"),
    "studies/<int:study_id>/<slug:name>-<int:number>.csv": (study_views.payout_list, "study-list"),
    "publish/": (export_views.publish, "publish"),
    "publish/<int:job_id>/": (export_views.page, "export"),
    "publish/<int:job_id>/file/": (export_views.download, "download"),
    "upload/": (upload_views.add_files, "upload"),
    "settings/": (settings_views.task_settings, "task-settings"),
    "state/": (settings_views.set_state, "set-state"),
}

urlpatterns = [
    path("", views.console, name="console"),
    path("tokens/", views.tokens, name="tokens"),
    path("people/", views.people, name="people"),
    path("upload/", upload_views.new_task, name="upload"),
    path("upload/<slug:upload>/", upload_views.piece, name="upload-piece"),
    path("imports/<int:job_id>/", upload_views.import_page, name="import"),
    *(path(f"tasks/<slug:slug>/{route}", view, name=name) for route, (view, name) in task_pages.items()),
]
