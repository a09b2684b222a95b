"""The OpenAI-compatible server that the environment names. The `openai` package loads on first use."""

import json
import os
import re
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from spans import InputError

if TYPE_CHECKING:
    import openai

URL, MODEL, KEY, OPTIONS = (f"TILEATTACK_LLM_{name}" for name in ("URL", "MODEL", "KEY", "OPTIONS"))
RETRIES, TIMEOUT_SECONDS = 2, 180
_DEFAULT_OPTIONS = '{"temperature": 0, "max_tokens": 1000}'


class ServerError(InputError):
    """A request failed after the client's retries. The message never holds the key."""

    class Cause(Enum):
        UNAVAILABLE = auto()  # The server is down or busy, so the same request may work later.
        SETTINGS = auto()  # No request will work until the address, the model or the key is changed.
        SENTENCE = auto()  # The server refused this request, and may take another.
        TIMEOUT = auto()  # The server may have done the work, and charged for it.

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


@dataclass(frozen=True)
class Server:
    url: str = field(repr=False)
    model: str
    key: str = field(default="", repr=False)
    options: dict[str, Any] = field(default_factory=dict)  # Further fields of each request.

    @classmethod
    def from_environment(cls) -> "Server":
        """There is no default address, so no text is sent anywhere unless one is set."""
        url, model, key, options = (os.environ.get(name, "").strip() for name in (URL, MODEL, KEY, OPTIONS))
        if not url or not model:
            raise InputError(f"no language model is configured; set {URL} and {MODEL}")
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#]*)?", url):
            raise InputError(f"{URL} must look like https://host/v1, with any key in {KEY}")
        if not re.fullmatch("[!-~]*", key):
            raise InputError(f"{KEY} holds a space, or a character that is not ASCII")
        try:
            fields = json.loads(options or _DEFAULT_OPTIONS)
        except ValueError:
            fields = None
        if not isinstance(fields, dict):
            raise InputError(f"{OPTIONS} must be a JSON object, such as {_DEFAULT_OPTIONS}")
        return cls(url, model, key, fields)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    def __str__(self) -> str:
        return f"{self.model} at {self.host}"

    def ask(self, messages: list[Any]) -> str:
        """The text of the model's answer. Raises `ServerError`."""
        import openai

        try:
            completion = self._client.chat.completions.create(
                model=self.model, messages=messages, extra_body=self.options
            )
            return str(completion.choices[0].message.content or "")
        except openai.APIStatusError as error:
            raise self._refusal(error) from None
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ == "ReadTimeout":
                cause = f"{self.host} gave no answer in {TIMEOUT_SECONDS} seconds"
                raise ServerError(ServerError.Cause.TIMEOUT, cause) from None
            raise ServerError(ServerError.Cause.UNAVAILABLE, f"{self.host} cannot be reached") from None
        except (ValueError, AttributeError, IndexError, TypeError):
            cause = f"{self.host} does not answer as an OpenAI-compatible server does; check {URL}"
            raise ServerError(ServerError.Cause.SETTINGS, cause) from None

    def _refusal(self, error: "openai.APIStatusError") -> ServerError:
        status, causes = error.status_code, ServerError.Cause
        if status in (401, 403):  # Servers quote part of the key in this answer, so it is not passed on.
            return ServerError(causes.SETTINGS, f"{self.host} refused the key ({status}); check {KEY}")
        body = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        said = " ".join((body.replace(self.key, "…") if self.key else body).split())
        message = f"{self.host} answered {status} ({said:.200})"
        if status in (400, 413, 422):
            return ServerError(causes.SENTENCE, message)
        if status in (408, 409, 429) or status >= 500:
            return ServerError(causes.UNAVAILABLE, message)
        return ServerError(causes.SETTINGS, f"{message}; check {URL} and {MODEL}")

    @cached_property
    def _client(self) -> "openai.OpenAI":
        import openai

        # Without a key the client would send OPENAI_API_KEY, which may be meant for another server.
        return openai.OpenAI(
            base_url=self.url,
            api_key=self.key or "none",
            max_retries=RETRIES,
            timeout=openai.Timeout(TIMEOUT_SECONDS, connect=5),
        )
