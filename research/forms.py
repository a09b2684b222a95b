"""The upload page's form."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.text import slugify

from corpora import uploads
from corpora.importing import TaskOptions
from corpora.models import Job, Task
from spans import InputError
from spans.formats import FORMATS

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
        return [clean_one(file, initial) for file in data or ()]


_TASK_FIELDS = ("language", "labels", "overlap", "judgements", "role")
_READING_FIELDS = (
    "format",
    "encoding",
    "text_column",
    "level",
    "offsets",
    "pretokenised",
    "trim_spaces",
    "as_judgements",
)


class UploadForm(forms.Form):
    """Adds files to `task`, or makes a new task of them when that is `None`.

    The page sends files ahead in pieces, and names them in `upload`. Without scripts they come in `uploads`.
    """

    title = forms.CharField(label="Name of the task", max_length=200, help_text="Players see this.")
    uploads = FilesField(label="Files", allow_empty_file=True, required=False)
    upload = forms.RegexField("^[0-9a-f]{32}$", required=False, widget=forms.HiddenInput)

    language = forms.CharField(required=False, help_text="A code such as fr or zh. Leave empty for English.")
    labels = forms.CharField(required=False, help_text="Parted by commas. Leave empty for noun phrases.")
    overlap = forms.ChoiceField(choices=Task.Overlap.choices, required=False)
    judgements = forms.IntegerField(
        label="Judgements for each sentence", initial=5, min_value=1, required=False
    )
    role = forms.ChoiceField(
        label="Gold in the files is for", choices=list(ROLE_NAMES.items()), required=False
    )

    # Each says its flag, as that is what the readers' messages name.
    format = forms.ChoiceField(
        choices=[("", "Work it out"), *((name, format.title) for name, format in FORMATS.items())],
        required=False,
        help_text="--from",
    )
    encoding = forms.CharField(required=False, help_text="--encoding, such as cp1251")
    text_column = forms.CharField(required=False, help_text="--text-column, in a table or a JSON record")
    level = forms.CharField(required=False, help_text="--level: the layer, span group or tag columns to read")
    offsets = forms.ChoiceField(
        label="Offsets count",
        choices=[("", "Code points"), ("utf-16", "UTF-16 units")],
        required=False,
        help_text="--offsets",
    )
    pretokenised = forms.NullBooleanField(
        label="Spaces part the tokens, and lines the sentences",
        widget=forms.Select(choices=[("", "Work it out"), (True, "Yes"), (False, "No")]),
        help_text="--pretokenised",
    )
    trim_spaces = forms.BooleanField(
        label="Take white space off spans’ edges", required=False, help_text="--trim-spaces"
    )
    as_judgements = forms.BooleanField(
        label="A lone named annotator’s work is not gold", required=False, help_text="--as-judgements"
    )

    def __init__(self, *args: Any, task: Task | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.task = task
        if task:
            for name in ("title", "language", "judgements", "labels", "overlap"):
                del self.fields[name]

    @classmethod
    def as_previewed(cls, job: Job, task: Task | None) -> "UploadForm":
        options = job.arguments["options"]
        shown = {"labels": ", ".join(options["labels"] or ()), "judgements": options["judgements_wanted"]}
        return cls(
            task=task,
            initial=options | shown | job.arguments["reading"] | {"upload": job.arguments["upload"]},
        )

    @property
    def task_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _TASK_FIELDS if name in self.fields]

    @property
    def reading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _READING_FIELDS]

    def reading(self) -> dict[str, Any]:
        return {name: value for name in _READING_FIELDS if (value := self.cleaned_data[name]) != ""}

    def clean(self) -> None:
        given = self.cleaned_data
        if not (given.get("uploads") or (given.get("upload") and uploads.names_in(given["upload"]))):
            self.add_error("uploads", "Choose at least one file.")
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
