"""The web process: `daphne tileattack.asgi:application`. It never loads spaCy or a model."""

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import SessionMiddlewareStack
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

import tileattack.celery  # noqa: F401 - names the settings, and lets views queue jobs
from tileattack.origin import same_origin_only

pages = get_asgi_application()

from game.consumer import PlayConsumer  # noqa: E402 - models load only once Django is set up

sockets = URLRouter(
    [path("ws/play/<slug:slug>/", PlayConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())]
)
application = ProtocolTypeRouter(
    {"http": pages, "websocket": same_origin_only(SessionMiddlewareStack(sockets))}
)
