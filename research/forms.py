"""The upload page's form."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.text import slugify

from corpora.importing import TaskOptions
from corpora.models import Task
from spans import InputError

FORMAT_NAMES = {"text": "Plain text", "conllu": "CoNLL-U", "jsonl": "JSON Lines"}


ROLE_NAMES = {
    "evaluation": "Evaluation: only ever scored against",
    "training": "Training detectors",
    "check": "Checks: known truth for aggregation",
    "tutorial": "The tutorial",
}


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[bytes]"]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class UploadForm(forms.Form):
    """Adds files to `task`, or makes a new task of them when that is `None`."""

    title = forms.CharField(label="Name of the task", max_length=200, help_text="Players see this.")
    uploads = FilesField(
        label="Files",
        allow_empty_file=True,
        help_text="Plain text, CoNLL-U or JSON Lines. Choose one or many.",
    )
    language = forms.CharField(required=False, help_text="A code such as fr or zh. Leave empty for English.")
    judgements = forms.IntegerField(
        label="Judgements for each sentence", initial=5, min_value=1, required=False
    )
    labels = forms.CharField(required=False, help_text="Parted by commas. Leave empty for noun phrases.")
    overlap = forms.ChoiceField(choices=Task.Overlap.choices, required=False)
    role = forms.ChoiceField(
        label="Gold in the files is for", choices=list(ROLE_NAMES.items()), required=False
    )
    format = forms.ChoiceField(choices=[("", "Work it out"), *FORMAT_NAMES.items()], required=False)
    encoding = forms.CharField(required=False, help_text="Only if it is not UTF-8, such as cp1251.")

    def __init__(self, *args: Any, task: Task | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.task = task
        if task:
            for name in ("title", "language", "judgements", "labels", "overlap"):
                del self.fields[name]

    def clean(self) -> None:
        if not self.errors:
            try:
                self.options().check(self.task)
            except InputError as error:
                raise forms.ValidationError("%(cause)s.", params={"cause": error}) from None

    def options(self) -> TaskOptions:
        given = self.cleaned_data
        if self.task:
            return TaskOptions(self.task.slug, role=given["role"] or None)
        return TaskOptions(
            slug=_free_slug(given["title"]),
            title=given["title"],
            language=given["language"].lower() or None,
            labels=TaskOptions.split_labels(given["labels"]),
            judgements_wanted=given["judgements"],
            role=given["role"] or None,
            overlap=given["overlap"] or None,
        )


def _free_slug(title: str) -> str:
    stem = slugify(title)[:44].strip("-") or "task"
    taken = set(Task.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    return next(
        slug for slug in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if slug not in taken
    )
