"""Turn a websocket frame into a request, or refuse it. `docs/protocol.md` describes the messages."""

import json
import re
from typing import Any, NamedTuple, TypeAlias

from game.rounds.moves import MoveRequest
from game.rules import Action, Refusal
from spans import Span

MAX_FRAME = 4096
FRAMES_A_SECOND = 20
BURST = 100
BUSY_SECONDS = 4

# Why the server closed a socket. A client should reconnect after any but the first.
NOT_ADMITTED = 4403
TOO_FAST = 4408
TOO_MANY_SOCKETS = 4429
TRY_AGAIN = 4503
NO_STORAGE = 4507


class Pace:
    """A token bucket for one socket. A frame that comes too soon waits, so that no move is thrown away."""

    def __init__(self) -> None:
        self._full_at = 0.0

    def delay(self, now: float) -> float:
        self._full_at = max(self._full_at, now) + 1 / FRAMES_A_SECOND
        return max(0, self._full_at - now - BURST / FRAMES_A_SECOND)


class Play(NamedTuple):
    room: str = ""


class Ping(NamedTuple):
    pass


class Look(NamedTuple):
    round_id: int


Request: TypeAlias = Play | Ping | Look | MoveRequest


def decode(frame: str | None) -> dict[str, Any]:
    if frame is None or len(frame) > MAX_FRAME:
        raise _malformed(f"A message is text of at most {MAX_FRAME} characters.")
    try:
        message = json.loads(frame)
    except (ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise _malformed("A message is one JSON object.")
    return message


def error(refusal: Refusal, move: str | None = None) -> dict[str, Any]:
    return {"type": "error", "code": refusal.code, "message": str(refusal), "id": move}


def move_id(message: dict[str, Any]) -> str | None:
    return as_code(message.get("id"))


def as_code(given: object) -> str | None:
    """A move's id or an invitation's room, if it has the form of one."""
    return given if isinstance(given, str) and re.fullmatch(r"[\w-]{1,64}", given, re.ASCII) else None


def parse(message: dict[str, Any]) -> Request:
    match message.get("type"):
        case "play":
            room = message.get("room")
            if room and not as_code(room):
                raise _malformed('"room" must be 1 to 64 letters, digits, hyphens or underscores.')
            return Play(room or "")
        case "ping":
            return Ping()
        case "look":
            return Look(_round_id(message))
        case "mark" | "withdraw" | "done" | "skip" as action:
            client_id = move_id(message)
            if client_id is None:
                raise _malformed('A move needs an "id" of 1 to 64 letters, digits, hyphens or underscores.')
            span = None if action in ("done", "skip") else _span(message)
            return MoveRequest(_round_id(message), client_id, Action(action), span)
    raise _malformed('"type" must be play, look, mark, withdraw, done, skip or ping.')


def _round_id(message: dict[str, Any]) -> int:
    given = message.get("round")
    if type(given) is not int or not 0 < given < 2**63:
        raise _malformed('"round" must be the id of a round.')
    return given


def _span(message: dict[str, Any]) -> Span:
    match message.get("span"):
        case [start, end, str(label)] if type(start) is int and type(end) is int:
            return Span(start, end, label)
    raise _malformed('"span" must be [start, end, label].')


def _malformed(explanation: str) -> Refusal:
    return Refusal("malformed", explanation)
