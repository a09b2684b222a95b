"""A task's labels and language."""

from django.urls import URLPattern

urlpatterns: list[URLPattern] = []
