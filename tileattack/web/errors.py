"""The page for an error that no view expected."""

import sys

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from corpora.db import storage


def server_error(request: HttpRequest) -> HttpResponse:
    if storage.note_if_full(sys.exception()):
        return HttpResponse(render_to_string("no_storage.html"), status=503, headers={"Retry-After": "60"})
    return defaults.server_error(request)
