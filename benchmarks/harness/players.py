"""A scripted player that behaves as the page does: it pings when idle, reconnects, and resends its moves."""

import asyncio
import json
import random
import time
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPMessage
from http.cookies import SimpleCookie
from typing import Any, NamedTuple

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

# As in connection.js.
PING_SECONDS = 10
ANSWER_SECONDS = 8
LONGEST_RETRY_SECONDS = 4

Message = dict[str, Any]


class Page(NamedTuple):
    status: int
    headers: HTTPMessage
    text: str


class Door(NamedTuple):
    """A client for one web process on loopback. In production mode it adds the header that a proxy would."""

    port: int
    is_production: bool = False

    @property
    def origin(self) -> str:
        return f"{'https' if self.is_production else 'http'}://127.0.0.1:{self.port}"

    @property
    def headers(self) -> dict[str, str]:
        return {"X-Forwarded-Proto": "https"} if self.is_production else {}

    def get(self, path: str, headers: Mapping[str, str] = {}, method: str = "GET") -> Page:
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, headers={**self.headers, **headers})
            response = connection.getresponse()
            return Page(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def post(self, path: str, guest: Mapping[str, str]) -> Page:
        token = SimpleCookie(guest["Cookie"])["csrftoken"].value
        return self.get(path, {**guest, "X-CSRFToken": token, "Origin": self.origin}, "POST")

    def new_guest(self, slug: str) -> dict[str, str]:
        """Create a guest, and return the Cookie header that identifies them."""
        cookies = SimpleCookie()
        for header in self.get(f"/play/{slug}/").headers.get_all("Set-Cookie", []):
            cookies.load(header)
        return {"Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in cookies.items())}

    def socket(self, path: str, headers: Mapping[str, str] = {}) -> connect:
        return connect(
            f"ws://127.0.0.1:{self.port}{path}",
            additional_headers={"Origin": self.origin, **self.headers, **headers},
            proxy=None,
            compression=None,
            ping_interval=None,
            open_timeout=ANSWER_SECONDS,
            close_timeout=0.1,
        )


@dataclass
class Ledger:
    """What the server told the players, to be compared with what it stored."""

    acknowledged: set[str] = field(default_factory=set)
    votes: dict[str, list[list[Any]]] = field(default_factory=dict)  # The marks, by the id of their Done.
    move_seconds: list[float] = field(default_factory=list)
    deal_seconds: list[float] = field(default_factory=list)
    opponents: Counter[str] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)
    rounds: int = 0
    dropped: int = 0
    told_busy: int = 0


class Player:
    def __init__(self, doors: Sequence[Door], slug: str, ledger: Ledger, seed: int) -> None:
        self.slug, self.ledger, self.rng = slug, ledger, random.Random(seed)
        self._doors, self.door = doors, doors[seed % len(doors)]
        self.view: Message = {}
        self.cookie: dict[str, str] = {}
        self._socket: ClientConnection | None = None
        self._unanswered: Message | None = None
        self._wants_round = False
        self._asked_at: float | None = None
        self._changed = asyncio.Event()

    async def join(self) -> None:
        self.cookie = await asyncio.to_thread(self.door.new_guest, self.slug)
        self._connection = asyncio.create_task(self._stay_connected())
        await self._until(lambda: self._socket is not None)

    async def leave(self) -> None:
        self._connection.cancel()
        await asyncio.wait([self._connection])

    async def deal(self) -> None:
        self.view, self._wants_round, started = {}, True, time.monotonic()
        await self._send({"type": "play"})
        await self._until(lambda: bool(self.view))
        self._wants_round = False
        self.ledger.deal_seconds.append(time.monotonic() - started)
        self.ledger.opponents[self.view["opponent"]["kind"]] += 1

    async def move(self, action: str, span: list[Any] | None = None) -> None:
        move_id, started = uuid.uuid4().hex, time.monotonic()
        self._unanswered = {"type": action, "id": move_id, "round": self.view["id"], "span": span}
        await self._send(self._unanswered)
        await self._until(lambda: self._unanswered is None)
        self.ledger.move_seconds.append(time.monotonic() - started)

    async def finish(self) -> None:
        await self.move("done")
        await self._until(lambda: self.view["phase"] == "finished")
        self.ledger.rounds += 1

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            if self._connection.done():
                self._connection.result()
            self._changed.clear()
            await self._changed.wait()

    async def _send(self, message: Message) -> None:
        if self._socket:
            self._asked_at = self._asked_at or time.monotonic()
            try:
                await self._socket.send(json.dumps(message))
            except WebSocketException:
                return  # `_resume` sends it again after reconnecting.

    async def _stay_connected(self) -> None:
        failures = 0
        try:
            while True:
                try:
                    async with self.door.socket(f"/ws/play/{self.slug}/", self.cookie) as self._socket:
                        await self._resume()
                        while True:
                            self._handle(await self._receive(self._socket))
                            failures = 0
                except (OSError, WebSocketException):
                    self.ledger.dropped += 1
                self._socket, self._asked_at, self.door = None, None, self.rng.choice(self._doors)
                await asyncio.sleep(min(LONGEST_RETRY_SECONDS, 2**failures / 4) * self.rng.uniform(0.5, 1))
                failures += 1
        finally:
            self._changed.set()

    async def _resume(self) -> None:
        self._changed.set()
        if self.view:
            await self._send({"type": "look", "round": self.view["id"]})
        elif self._wants_round:
            await self._send({"type": "play"})
        if self._unanswered:
            await self._send(self._unanswered)

    async def _receive(self, socket: ClientConnection) -> Message:
        ping_at = time.monotonic() + PING_SECONDS
        while True:
            # Wake at least every ANSWER_SECONDS, because a request may be sent while this waits.
            limit = self._asked_at + ANSWER_SECONDS if self._asked_at else ping_at
            try:
                async with asyncio.timeout(min(limit - time.monotonic(), ANSWER_SECONDS)):
                    return dict(json.loads(await socket.recv()))
            except TimeoutError:
                if self._asked_at and time.monotonic() >= self._asked_at + ANSWER_SECONDS:
                    raise
                if not self._asked_at and time.monotonic() >= ping_at:
                    await self._send({"type": "ping"})

    def _handle(self, message: Message) -> None:
        self._asked_at, move = None, self._unanswered
        self.ledger.told_busy += message["type"] == "busy"
        if message["type"] in ("exhausted", "closed"):
            raise RuntimeError(f"the task is {message['type']}")
        # After asking for the next round, a late view of the last one is not the answer.
        if message["type"] == "round" and (self.view or message["phase"] != "finished"):
            self.view = message
        if move and message.get("ack") == move["id"]:
            self.ledger.acknowledged.add(move["id"])
            if move["type"] == "done" and message["votes"]:
                mine = [mark for mark in message["marks"] if mark["by"] == "you" or mark["matched"]]
                self.ledger.votes[move["id"]] = sorted(mark["span"] for mark in mine)
            self._unanswered = None
        elif message["type"] == "error":
            self.ledger.refusals[message["code"]] += 1
            self._unanswered = None
        self._changed.set()
