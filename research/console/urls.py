from django.urls import path

from research.console import (
    annotator_views,
    corpus_views,
    dashboard_views,
    export_views,
    settings_views,
    site_views,
    upload_views,
    workbench_views,
)
from research.console.access import task_path

urlpatterns = [
    path("console/", site_views.console, name="console"),
    path("console/tokens/", site_views.tokens, name="tokens"),
    path("console/people/", site_views.people, name="people"),
    path("console/upload/", upload_views.new_task, name="upload"),
    path("console/upload/<slug:upload>/", upload_views.piece, name="upload-piece"),
    path("console/imports/<int:job_id>/", upload_views.import_page, name="import"),
    task_path("", dashboard_views.dashboard, "dashboard"),
    task_path("retry/", dashboard_views.retry, "retry"),
    task_path("annotators/", annotator_views.annotators, "annotators"),
    task_path("publish/", export_views.publish, "publish"),
    task_path("publish/<int:job_id>/", export_views.page, "export"),
    task_path("publish/<int:job_id>/file/", export_views.download, "download"),
    task_path("upload/", upload_views.add_files, "upload"),
    task_path("imports/", corpus_views.imports, "imports"),
    task_path("imports/<int:import_id>/undo/", corpus_views.undo_import, "undo-import"),
    task_path("remove/", corpus_views.remove, "remove"),
    task_path("delete/", corpus_views.delete_task, "delete-task"),
    task_path("settings/", settings_views.task_settings, "task-settings"),
    task_path("state/", settings_views.set_state, "set-state"),
    *workbench_views.urlpatterns,
]
