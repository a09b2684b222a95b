"""Plain and JSON log formatters that remove secrets.

Our own messages hold none, but Django and Daphne log failing URLs, and database errors quote rows.
"""

import json
import logging
import re
from datetime import UTC, datetime

_SECRETS = [
    (re.compile(r"(?<!File \")(/(?:work|first-admin)/)[^/\s'\"]+"), r"\1…"),
    (re.compile(r"(/reset/)[^/\s]+/[^/\s'\"]+"), r"\1…"),
    (re.compile(r"\?[^\s'\"]*=[^\s'\"]*"), "?…"),
    (re.compile(r"\b(pass|key|workerId|PROLIFIC_PID|password|token)=[^\s'\"&]+", re.IGNORECASE), r"\1=…"),
    (re.compile(r"(://[^:/\s]*:)[^\s/]+@"), r"\1…@"),
    (re.compile(r"\bta_[\w-]{20,}"), "ta_…"),
    (re.compile(r"(DETAIL: ).*"), r"\1…"),
]


def scrub(text: str) -> str:
    for pattern, replacement in _SECRETS:
        text = pattern.sub(replacement, text)
    return text


class Plain(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        fields = "".join(f" {name}={value}" for name, value in getattr(record, "fields", {}).items())
        return scrub(super().format(record)) + fields


class Json(logging.Formatter):
    """Writes only the `fields` extra of a record, because Django attaches the whole request as another."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": scrub(record.getMessage()),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = scrub(self.formatException(record.exc_info))
        return json.dumps(line, ensure_ascii=False)
