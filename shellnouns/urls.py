from django.urls import path

from research.console.access import task_path
from shellnouns import judge_views, views
from shellnouns.console import views as console

urlpatterns = [
    path("answer/<slug:slug>/", views.answer, name="answer"),
    path("answer/<slug:slug>/again/", views.again, name="answer-again"),
    path("answer/<slug:slug>/<int:number>/feedback/", views.feedback, name="feedback"),
    path("answer/<slug:slug>/<int:number>/text/", views.whole_text, name="whole-text"),
    path("rate/", judge_views.rate, name="rate"),
    task_path("anaphors/", console.anaphors, "anaphors"),
    task_path("anaphors/<int:anaphor_id>/", console.anaphor_page, "anaphor"),
    task_path("method/", console.method, "method"),
    task_path("rating/", console.ratings, "ratings"),
]
