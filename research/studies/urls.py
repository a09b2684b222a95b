from django.urls import path

from research.studies import worker_views

urlpatterns = [
    path("study/<slug:key>/", worker_views.arrive, name="arrive"),
    path("work/<slug:token>/", worker_views.work, name="work"),
]
