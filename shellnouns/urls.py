from django.urls import path

from shellnouns import judge_views, views

urlpatterns = [
    path("answer/<slug:slug>/", views.answer, name="answer"),
    path("answer/<slug:slug>/again/", views.again, name="answer-again"),
    path("answer/<slug:slug>/<int:number>/feedback/", views.feedback, name="feedback"),
    path("answer/<slug:slug>/<int:number>/text/", views.whole_text, name="whole-text"),
    path("rate/", judge_views.rate, name="rate"),
]
