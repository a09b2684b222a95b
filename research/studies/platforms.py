"""What each platform sends with a worker, and what it wants back."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode
from xml.sax.saxutils import escape

from corpora.models import Batch
from research.models import Study, Submission
from spans import InputError

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
_MTURK_SCHEMA = (
    "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/ExternalQuestion.xsd"
)
# It starts with a letter or digit, so no spreadsheet takes it for a formula.
_ID = re.compile(r"[A-Za-z0-9][\w.@+=-]{0,127}", re.ASCII)


class Arrival(NamedTuple):
    """The platform's ids. Trust belongs to the person, and a batch to the submission."""

    person: str
    submission: str
    hit_id: str = ""
    submit_to: str = ""


class HandBack(NamedTuple):
    """How a worker returns to the platform. The browser posts any `fields` to the address."""

    code: str = ""
    address: str = ""
    fields: Mapping[str, str] = {}


def link(study: Study, address: str) -> str:
    """What the researcher pastes into the platform, for the study's own address."""
    if study.platform == Study.Platform.PROLIFIC:
        names = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
        return address + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in names)
    if study.platform == Study.Platform.MTURK:
        return (
            f'<ExternalQuestion xmlns="{_MTURK_SCHEMA}">\n  <ExternalURL>{escape(address)}</ExternalURL>\n'
            "  <FrameHeight>720</FrameHeight>\n</ExternalQuestion>"
        )
    return address


def arrival(study: Study, query: Mapping[str, str]) -> Arrival | None:
    """Read the platform's ids from a link. Returns `None` for a preview."""
    if "preview" in query or query.get("assignmentId") == _MTURK_PREVIEW:
        return None
    if study.platform == Study.Platform.PROLIFIC:
        return Arrival(_id(query, "PROLIFIC_PID"), _id(query, "SESSION_ID"))
    if study.platform == Study.Platform.MTURK:
        ids = [_id(query, name) for name in ("workerId", "assignmentId", "hitId")]
        if (site := query.get("turkSubmitTo", "").rstrip("/")) not in MTURK_SITES:
            raise InputError("turkSubmitTo is not one of Mechanical Turk's addresses")
        return Arrival(ids[0], ids[1], ids[2], site)
    person = _id(query, study.id_parameter)
    return Arrival(person, f"{person}/{_id(query, 'session')}" if "session" in query else person)


def hand_back(submission: Submission) -> HandBack:
    """How the worker returns to the platform after their batch has ended."""
    study, batch = submission.study, submission.batch
    if study.platform == Study.Platform.MTURK:
        fields = {"assignmentId": submission.platform_id, "outcome": batch.state, "answers": str(batch.done)}
        return HandBack(address=f"{submission.submit_to}/mturk/externalSubmit", fields=fields)
    is_screened_out = batch.state == Batch.State.SCREENED_OUT and submission.screened_out_code
    return with_code(submission, submission.screened_out_code if is_screened_out else study.completion_code)


def with_code(submission: Submission, code: str) -> HandBack:
    if not code:
        return HandBack()
    if submission.study.platform == Study.Platform.PROLIFIC:
        return HandBack(code, f"{PROLIFIC_RETURN}?{urlencode({'cc': code})}")
    address = submission.study.return_url.replace("{code}", quote(code, safe=""))
    return HandBack(code, address.replace("{id}", quote(submission.worker.platform_id, safe="")))


def _id(query: Mapping[str, str], name: str) -> str:
    given = query.get(name, "")
    if not given:
        raise InputError(f"the link has no {name}")
    if re.search(r"[{}%\[\]$]", given):
        raise InputError(f"{name} is still a placeholder, so the link was not opened through the platform")
    if not _ID.fullmatch(given):
        raise InputError(f"{name} is not an id")
    return given
