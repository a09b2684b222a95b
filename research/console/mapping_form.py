"""The preview's choice of what each field of a record, or each column of a table, holds."""

from typing import Any

from django import forms

from corpora.models import Job
from spans.formats.source import FIELD_ROLES, parse_fields

_ROLE_NAMES = {
    "text": "The text",
    "tokens": "Its tokens",
    "tags": "Tags, such as B-PER",
    "spans": "A list of spans",
    "start": "A span’s start",
    "end": "A span’s end",
    "label": "A span’s label",
    "quote": "A span’s words",
    "annotator": "The annotator, or one annotator’s work",
    "status": "Whether it was accepted",
    "document": "The document’s name",
    "sentence": "The sentence’s number",
}


class MappingForm(forms.Form):
    """It has no fields if no file of the preview has any."""

    def __init__(self, data: Any, preview: Job) -> None:
        super().__init__(data if "role-0" in data else None)
        mapping = preview.result.get("mapping") or {}
        self.file, self._shown = mapping.get("file"), mapping.get("fields", [])
        self._chosen = parse_fields(preview.arguments["reading"].get("fields", ()))
        choices = [("", "Not read"), *((role, _ROLE_NAMES[role]) for role in FIELD_ROLES)]
        for number, (name, role, example) in enumerate(self._shown):
            self.fields[f"role-{number}"] = forms.ChoiceField(
                label=name,
                choices=choices,
                initial=role,
                required=False,
                help_text=example,
                widget=forms.Select({"form": "set-up"}),  # They stand beside the preview, outside the form.
            )

    def chosen(self) -> list[str]:
        """For `Source.fields`: the roles that the user has changed, now or before. The rest are inferred."""
        chosen = dict(self._chosen)
        if self.is_valid():
            wanted = [(name, self.cleaned_data[f"role-{n}"]) for n, (name, *_) in enumerate(self._shown)]
            for role in FIELD_ROLES:
                names = [name for name, each in wanted if each == role]
                if names != [name for name, each, _ in self._shown if each == role]:
                    chosen[role] = names
        return [f"{role}={name}" for role, names in chosen.items() for name in names or [""]]
