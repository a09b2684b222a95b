"""The languages that the interface is offered in."""

from pathlib import Path

from django.conf import global_settings
from django.utils.translation import to_language

import frontend


def translated_languages(own_folder: Path) -> list[tuple[str, str]]:
    """English, and each language with a compiled catalogue. Django's full list would mix languages."""
    folders = [own_folder, Path(frontend.__file__).with_name("locale")]
    found = {to_language(file.parts[-3]) for folder in folders for file in folder.glob("*/*/django.mo")}
    names = dict(global_settings.LANGUAGES)
    return [(code, names.get(code, code)) for code in sorted({"en", *found})]
