from django.urls import path

from research import detector_views, export_views, settings_views, upload_views, views

urlpatterns = [
    path("", views.console, name="console"),
    path("reset-link/", settings_views.reset_link, name="reset-link"),
    path("upload/", upload_views.upload, name="upload"),
    path("upload/<slug:upload>/", upload_views.piece, name="upload-piece"),
    path("imports/<int:job_id>/", upload_views.import_page, name="import"),
    path("exports/<int:job_id>/", export_views.page, name="export"),
    path("exports/<int:job_id>/file/", export_views.download, name="download"),
    path("tasks/<slug:slug>/upload/", upload_views.upload, name="upload"),
    path("tasks/<slug:slug>/export/", export_views.start, name="start-export"),
    path("tasks/<slug:slug>/settings/", settings_views.task_settings, name="task-settings"),
    path("tasks/<slug:slug>/detectors/", detector_views.detectors, name="detectors"),
    path("tasks/<slug:slug>/retry/", views.retry_jobs, name="retry-jobs"),
]
