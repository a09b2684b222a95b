"""What each platform sends with a worker, and what it wants back."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode

from research.models import Study, Submission
from spans import InputError

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"
# It starts with a letter or digit, so no spreadsheet takes it for a formula.
_ID = re.compile(r"[A-Za-z0-9][\w.@+=-]{0,127}", re.ASCII)


class Arrival(NamedTuple):
    """The platform's ids. Trust belongs to the person, and a batch to the submission."""

    person: str
    submission: str


class HandBack(NamedTuple):
    """How a worker returns to the platform."""

    code: str = ""
    address: str = ""


def link(study: Study, address: str) -> str:
    """What the researcher pastes into the platform, for the study's own address."""
    if study.platform == Study.Platform.PROLIFIC:
        names = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
        return address + "?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in names)
    return address


def arrival(study: Study, query: Mapping[str, str]) -> Arrival | None:
    """Read the platform's ids from a link. Returns `None` for a preview."""
    if "preview" in query:
        return None
    if study.platform == Study.Platform.PROLIFIC:
        return Arrival(_id(query, "PROLIFIC_PID"), _id(query, "SESSION_ID"))
    person = _id(query, study.id_parameter)
    return Arrival(person, f"{person}/{_id(query, 'session')}" if "session" in query else person)


def hand_back(submission: Submission) -> HandBack:
    """How the worker returns to the platform after their batch has ended."""
    code = submission.screened_out_code if submission.is_paid_by_code else submission.study.completion_code
    return with_code(submission, code)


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
