"""The baseline for a move's cost: a bare Channels consumer on a stock Daphne, which sends each frame back."""

import asyncio
import json
import random
import sys
from pathlib import Path

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings

from benchmarks.harness.players import Door
from benchmarks.harness.processes import Process, cpu_seconds, free_port, listens
from benchmarks.harness.sites import ROOT

ECHOES = 2
_FRAME = json.dumps({"type": "mark", "id": "0" * 32, "round": 1000, "span": [0, 2, ""]})


class Echo(AsyncWebsocketConsumer):  # type: ignore[misc]
    async def receive(self, text_data: str) -> None:
        await self.send(json.dumps(json.loads(text_data)))


def measure(folder: Path, sockets: int, seconds_per_move: float) -> float:
    """CPU milliseconds for one echo, with as many sockets as one web process had, at the players' pace."""
    door = Door(free_port())
    command = [sys.executable, "-m", __name__, door.port]
    with Process(command, folder / "echo.log", lambda: listens(door.port), cwd=ROOT) as server:
        return asyncio.run(_drive(door, server.ready().pid, sockets, seconds_per_move))


async def _drive(door: Door, pid: int, count: int, seconds_per_move: float) -> float:
    sockets, rng = [await door.socket("/") for _ in range(count)], random.Random(0)

    async def echo(number: int, pause: float) -> None:
        await asyncio.sleep(pause)
        await sockets[number].send(_FRAME)
        await sockets[number].recv()

    await echo(0, 0)
    before = cpu_seconds(pid)
    for _ in range(ECHOES):
        await asyncio.gather(*(echo(number, rng.uniform(0, seconds_per_move)) for number in range(count)))
    spent = cpu_seconds(pid) - before
    await asyncio.gather(*(socket.close() for socket in sockets))
    return 1000 * spent / (ECHOES * count)


if __name__ == "__main__":
    from daphne.server import Server

    settings.configure()
    Server(Echo.as_asgi(), [f"tcp:port={sys.argv[1]}:interface=127.0.0.1"]).run()
