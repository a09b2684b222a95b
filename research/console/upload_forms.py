"""The two steps of making a task: its corpus, and then its set-up."""

from dataclasses import replace
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils.text import capfirst, slugify

from corpora import kinds
from corpora.crowd.access import tasks_of
from corpora.importing import uploads
from corpora.importing.options import MAX_JUDGEMENTS, TaskOptions
from corpora.importing.survey import MAX_NAME
from corpora.models import Job, Task
from corpora.voters.encoders import download_notice
from spans import InputError
from spans.formats import FORMATS

ROLE_NAMES = {
    "evaluation": "Evaluation: only ever scored against",
    "training": "Training detectors",
    "check": "Checks: hidden tests of players, and known truth for aggregation",
    "tutorial": "The tutorial",
}


def learning_help(task: Task | None) -> str:
    purpose = "A detector teaches itself your spans, plays against players, and votes where that helps."
    return f"{purpose} {download_notice(task)}"


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[bytes]"]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or ()]


READING_FIELDS = (
    "format",
    "encoding",
    "text_column",
    "tag_names",
    "level",
    "offsets",
    "pretokenised",
    "split_long",
    "trim_spaces",
    "as_judgements",
)


class CorpusField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self, tasks: QuerySet[Task]) -> None:
        super().__init__(
            tasks, label="Or use the texts of another task", empty_label="No, use files", required=False
        )

    def label_from_instance(self, task: Task) -> str:
        return task.title


class UploadForm(forms.Form):
    """Adds files to `task`, or makes a new task of them when that is `None`.

    The page sends files ahead in pieces, and names them in `upload`. Without scripts they come in `uploads`.
    """

    title = forms.CharField(label="Name of the task", max_length=200, help_text="Players see this.")
    uploads = FilesField(label="Files", allow_empty_file=True, required=False)
    upload = forms.RegexField("^[0-9a-f]{32}$", required=False, widget=forms.HiddenInput)

    language = forms.CharField(required=False, help_text="A code such as fr or zh. Leave empty for English.")

    as_detector = forms.CharField(
        label="Store the spans as a detector’s",
        required=False,
        max_length=MAX_NAME,
        help_text="For a model’s guesses, give the model a name. They then vote, and are not taken as gold.",
    )
    replace = forms.BooleanField(
        label="Replace what conflicts",
        required=False,
        help_text="Otherwise what is stored is kept. Undoing the import brings it back.",
    )

    format = forms.ChoiceField(
        choices=[("", "Work it out"), *((name, format.title) for name, format in FORMATS.items())],
        required=False,
    )
    encoding = forms.CharField(required=False, help_text="Such as cp1251.")
    text_column = forms.CharField(required=False, help_text="In a table or a JSON record.")
    tag_names = forms.CharField(required=False, help_text="For tags that are numbers, from 0: O,B-PER,I-PER.")
    level = forms.CharField(required=False, help_text="The layer, span group, sheet or tag columns to read.")
    offsets = forms.ChoiceField(
        label="Offsets count",
        choices=[
            ("", "Work it out"),
            ("code-points", "Code points"),
            ("utf-16", "UTF-16 units"),
            ("inclusive", "Code points, end included"),
            ("tokens", "Tokens"),
            ("tokens-inclusive", "Tokens, end included"),
        ],
        required=False,
    )
    pretokenised = forms.NullBooleanField(
        label="Already tokenised",
        widget=forms.Select(choices=[("", "Work it out"), (True, "Yes"), (False, "No")]),
        required=False,
        help_text="One sentence a line, with spaces between tokens.",
    )
    split_long = forms.BooleanField(
        label="Split very long sentences",
        required=False,
        help_text="At line ends and pauses. For text without full stops, such as a transcript.",
    )
    trim_spaces = forms.BooleanField(label="Trim white space from spans", required=False)
    as_judgements = forms.BooleanField(
        label="Read a lone annotator as judgements",
        required=False,
        help_text="Otherwise a single named annotator’s work is gold.",
    )

    def __init__(self, *args: Any, task: Task | None, user: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.task, self.user = task, user
        self.fields["copy_of"] = CorpusField(tasks_of(user).order_by("title"))
        for name in ("title", "language", "copy_of") if task else ("replace",):
            del self.fields[name]
        if task and not kinds.of(task).items_are_sentences:
            del self.fields["replace"], self.fields["as_detector"]

    @classmethod
    def after_preview(cls, data: Any, job: Job, task: Task | None, user: Any) -> "UploadForm":
        """Filled in with `data` if that has this form's fields, and otherwise as it was previewed."""
        given = job.arguments
        previewed = given["options"] | given["reading"]
        values = data.dict() if "upload" in data else {k: v for k, v in previewed.items() if v is not None}
        return cls(values | {"upload": given["upload"]}, task=task, user=user)

    @property
    def layer_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("as_detector", "replace") if name in self.fields]

    @property
    def reading_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in READING_FIELDS]

    def reading(self) -> dict[str, Any]:
        return {name: value for name in READING_FIELDS if (value := self.cleaned_data[name]) != ""}

    def clean(self) -> None:
        given = self.cleaned_data
        if not (
            given.get("uploads")
            or given.get("copy_of")
            or (given.get("upload") and uploads.names_in(given["upload"]))
        ):
            self.add_error(None, "Choose at least one file.")
        if not self.errors:
            try:
                self.options().check(self.task)
            except InputError as error:
                raise forms.ValidationError("%(cause)s.", params={"cause": error}) from None

    def options(self) -> TaskOptions:
        given = self.cleaned_data
        options = TaskOptions(
            self.task.slug if self.task else free_slug(given["title"]),
            owner_id=self.user.pk,
            replace=given.get("replace", False),
            as_detector=given.get("as_detector") or None,
        )
        if self.task:
            return options
        copied = given["copy_of"].corpus.language if given["copy_of"] else None
        language = given["language"].lower() or copied
        return replace(options, title=given["title"], language=language, must_be_new=True)


class SetUpForm(forms.Form):
    """The second step, beside the preview. For a task that exists, it asks only what the gold is for."""

    kind = forms.ChoiceField(
        label="What players mark",
        choices=lambda: [(name, preset.title) for name, (_, preset) in _presets().items()],
        widget=forms.RadioSelect,
    )
    labels = forms.CharField(label="Your own labels", required=False, help_text="Comma-separated.")
    guidelines = forms.CharField(
        required=False,
        widget=forms.Textarea(attrs={"rows": 3, "dir": "auto"}),
        help_text="Players can open these at any time. Without them, they get general ones.",
    )
    judgements = forms.IntegerField(
        label="Judgements for each sentence",
        required=False,
        min_value=1,
        max_value=MAX_JUDGEMENTS,
        help_text="Leave it empty for the usual number: five for spans.",
    )
    learns = forms.BooleanField(label="Learn from the players", required=False, initial=True)
    audience = forms.ChoiceField(
        label="Who may play",
        choices=Task.Audience.choices,
        initial=Task.Audience.ANYONE,
        widget=forms.RadioSelect,
    )
    role = forms.ChoiceField(label="The files’ gold is for", choices=list(ROLE_NAMES.items()))

    def __init__(self, data: Any, job: Job, options: TaskOptions) -> None:
        """`options` are those of the first step."""
        self._options, self._found = options, job.result.get("labels", [])
        initial = {"kind": "own" if self._found else "phrases", "labels": ", ".join(self._found)}
        self._typed_before: dict[str, str] = job.arguments.get("typed", {})
        super().__init__(data, initial=initial | self._typed_before)
        self.fields["learns"].help_text = learning_help(None)
        self._language = options.language or job.result.get("language")
        asked = set(self.fields) if self._options.must_be_new else {"role"}
        if not job.result.get("counts", {}).get("gold"):
            asked.discard("role")
        self.fields = {name: field for name, field in self.fields.items() if name in asked}

    def clean(self) -> None:
        if "kind" not in self.cleaned_data:
            return
        (kind, preset), labels = _presets()[self.cleaned_data["kind"]], self._labels()
        try:
            kind.check_options(self._language, labels)
        except InputError as error:
            self.add_error("kind", f"{capfirst(str(error))}.")
        if preset.labels is None and not labels:
            self.add_error("labels", "Name at least one label.")
        elif kind.has_labels and (missing := sorted(set(self._found) - set(labels or ()))):
            self.add_error(
                "labels", f"The files’ judgements use {', '.join(missing)}, so the task needs those too."
            )

    def typed(self) -> dict[str, str]:
        """What the user has filled in, right or wrong. What they left as it was is not included."""
        # A box that is not ticked is not sent at all.
        sent = {"learns": "", **dict(self.data.items())} if "audience" in self.data else self.data
        changed = {name: sent[name] for name in self.changed_data if name in sent}
        return self._typed_before | changed

    def options(self) -> TaskOptions:
        given = self.cleaned_data
        options = replace(self._options, role=given.get("role"))
        if not options.must_be_new:
            return options
        kind, preset = _presets()[given["kind"]]
        return replace(
            options,
            kind=kind.name,
            labels=self._labels(),
            overlap=preset.overlap,
            guidelines=given["guidelines"],
            judgements_wanted=given["judgements"],
            audience=given["audience"],
            learns=given["learns"] and kind.can_learn,
        )

    def _labels(self) -> list[str] | None:
        fixed = _presets()[self.cleaned_data["kind"]][1].labels
        return (
            TaskOptions.split_labels(self.cleaned_data.get("labels"))
            if fixed is None
            else list(fixed) or None
        )


def _presets() -> dict[str, tuple[kinds.TaskKind, kinds.Preset]]:
    return {
        name: (kind, preset) for kind in kinds.registered.values() for name, preset in kind.presets.items()
    }


def free_slug(title: str) -> str:
    stem = slugify(title)[:44].strip("-") or "task"
    taken = set(Task.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    return next(
        slug for slug in (stem, *(f"{stem}-{n}" for n in range(2, len(taken) + 3))) if slug not in taken
    )
