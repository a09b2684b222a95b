"""What `tileattack web` and `tileattack serve` run. It never loads spaCy or a model."""

from pathlib import Path

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import SessionMiddlewareStack
from django.conf import settings
from django.urls import path, re_path
from servestatic import ServeStaticASGI

import frontend
import tileattack.celery  # noqa: F401 - names the settings, and lets views queue jobs

django.setup(set_prefix=False)

from game.consumer import PlayConsumer
from tileattack.web import health, proxies, sockets
from tileattack.web.pages import Pages

# Files are served from the package itself, so there is no collectstatic step. Browsers revalidate them.
pages = ServeStaticASGI(
    Pages(),
    root=Path(frontend.__file__).with_name("static"),
    prefix=settings.STATIC_URL,
    max_age=0,
    autorefresh=settings.DEBUG,
)
games = URLRouter(
    [path("ws/play/<slug:slug>/", PlayConsumer.as_asgi()), re_path("", WebsocketDenier.as_asgi())]
)
application = proxies.behind_proxies(
    ProtocolTypeRouter(
        {
            "http": health.with_health_routes(pages),
            "websocket": sockets.same_origin_only(
                sockets.few_from_each_address(SessionMiddlewareStack(games))
            ),
        }
    )
)
