"""What `tileattack web` and `tileattack serve` run. It never loads spaCy or a model."""

from importlib import import_module
from pathlib import Path

import django
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import SessionMiddlewareStack
from django.conf import settings
from django.urls import re_path
from servestatic import ServeStaticASGI

import frontend
import tileattack.celery  # noqa: F401 - names the settings, and lets views queue jobs

django.setup(set_prefix=False)

from corpora import kinds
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
url_modules = [import_module(kind.urls) for kind in kinds.registered.values()]
routes = [route for module in url_modules for route in getattr(module, "websocket_patterns", ())]
games = URLRouter([*routes, re_path("", WebsocketDenier.as_asgi())])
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
