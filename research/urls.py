from django.urls import path

from research import detector_views, settings_views, views

urlpatterns = [
    path("", views.console, name="console"),
    path("upload/", views.upload, name="upload"),
    path("reset-link/", settings_views.reset_link, name="reset-link"),
    path("tasks/<slug:slug>/settings/", settings_views.task_settings, name="task-settings"),
    path("imports/<int:job_id>/", views.import_progress, name="import-progress"),
    path("tasks/<slug:slug>/upload/", views.upload, name="upload"),
    path("tasks/<slug:slug>/detectors/", detector_views.detectors, name="detectors"),
    path("tasks/<slug:slug>/retry/", views.retry_jobs, name="retry-jobs"),
    path("tasks/<slug:slug>/export.<slug:format>", views.download, name="download"),
]
