"""What the API takes and gives."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from ninja import Field, Schema

from corpora.models import Job
from frontend.templatetags.names import with_api_fields

T = TypeVar("T")


class Paging(Schema):
    after: int = Field(0, ge=0, lt=2**62, description="The `next` of the page before.")
    limit: int = Field(100, ge=1, le=1000)


class Page(Schema, Generic[T]):
    items: list[T]
    next: int | None = Field(description="Null on the last page.")


class TaskOut(Schema):
    slug: str
    title: str
    kind: str
    state: str
    audience: str
    language: str = Field(alias="corpus.language")
    labels: list[str]
    judgements_wanted: int
    policy: str
    learns: bool
    sentences: int = Field(alias="sentences_in_play")
    judgements: int = Field(alias="judgements_stored")
    judgements_remaining: int
    published_run: int | None = Field(alias="published_run_id")


class JobOut(Schema):
    id: int
    kind: str
    state: Literal["queued", "running", "done", "failed"]
    done: int
    total: int
    error: str
    result: dict[str, Any]

    @staticmethod
    def resolve_error(job: Job) -> str:
        return with_api_fields(job.error)

    @staticmethod
    def resolve_result(job: Job) -> dict[str, Any]:
        result = dict(job.result)
        if "notices" in result:
            result["notices"] = list(map(with_api_fields, result["notices"]))
        return result


class RunOut(Schema):
    id: int
    method: str
    parameters: dict[str, Any]
    created_at: datetime
    published: bool


class JudgementOut(Schema):
    id: int
    doc: str
    sent: int
    annotator: str = Field(description="A pseudonym.")
    spans: list[tuple[int, int, str]]
    excluded: bool
    suspect: str | None = Field(description="If it is suspect, the name of its group.")
    created_at: datetime


class ImportIn(Schema):
    """Each means what the option of `tileattack import` does."""

    upload: str | None = Field(None, description="Files that were sent in pieces, in place of `files`.")
    title: str | None = None
    kind: str | None = None
    language: str | None = None
    labels: str | None = Field(None, description="Comma-separated.")
    judgements: int | None = None
    role: str | None = None
    overlap: str | None = None
    audience: str | None = None
    replace: bool = False
    as_detector: str | None = None
    learn: bool = False
    preview: bool = Field(False, description="Only say what would be new, would attach and would conflict.")
    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    fields: list[str] = Field([], description="Each is ROLE=NAME.")
    tag_names: str | None = None
    level: str | None = None
    offsets: str | None = None
    pretokenised: bool | None = None
    split_long: bool = False
    trim_spaces: bool = False
    as_judgements: bool = False


class ExportIn(Schema):
    format: str = "jsonl"
    layer: Literal["spans", "gold"] | None = None
    label: str = ""
    threshold: float = Field(0, ge=0, le=1)
    only_judged: bool = Field(False, description="Leave out the sentences whose spans are unknown.")
    split: str | None = Field(None, description="The shares of train, dev and test, such as 80,10,10.")
    seed: int = 0
    refresh: bool = Field(False, description="Wait for imports and detection, and aggregate any new votes.")
