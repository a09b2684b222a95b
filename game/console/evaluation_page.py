"""The evaluation as one HTML file that needs no server, database or network."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.template.loader import render_to_string

import frontend

_STYLES = ("site.css", "console.css")


def as_html(title: str, evaluation: dict[str, Any], agreement: dict[str, Any] | None) -> str:
    folder = Path(frontend.__file__).with_name("static") / "css"
    styles = "".join((folder / name).read_text(encoding="utf-8") for name in _STYLES)
    context = {"title": title, "data": evaluation, "agreement": agreement, "version": version("tileattack")}
    return render_to_string("game/console/report.html", context | {"styles": styles})


def prepare_templates_alone() -> None:
    """Set Django up with templates only. The site's settings would create its data folder."""
    import django
    from django.conf import settings

    engine = {"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}
    settings.configure(INSTALLED_APPS=["django.contrib.humanize", "frontend"], TEMPLATES=[engine])
    django.setup()
