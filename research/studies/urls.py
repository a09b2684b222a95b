from django.urls import path

from research.console.access import task_path
from research.studies import views, worker_views

urlpatterns = [
    path("study/<slug:key>/", worker_views.arrive, name="arrive"),
    path("work/<slug:token>/", worker_views.work, name="work"),
    path("work/<slug:token>/active/", worker_views.active, name="worker-active"),
    task_path("studies/", views.studies, "studies"),
    task_path("studies/new/", views.terms, "study-terms"),
    task_path("studies/<int:study_id>/", views.study_page, "study"),
    task_path("studies/<int:study_id>/terms/", views.terms, "study-terms"),
    task_path("studies/<int:study_id>/<slug:name>-<int:number>.csv", views.payout_list, "study-list"),
]
