"""The channel layer for one web process."""

import time

from channels.layers import InMemoryChannelLayer

_SWEEP_SECONDS = 5


class LocalChannelLayer(InMemoryChannelLayer):  # type: ignore[misc]
    """The stock layer sweeps every channel on each send, which makes a move cost more with each player."""

    _next_sweep = 0.0

    def __init__(self) -> None:
        super().__init__(capacity=10_000)  # One channel takes the rings for every socket.

    def _clean_expired(self) -> None:
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            super()._clean_expired()
