"""The channel layer for one web process."""

import time

from channels.layers import InMemoryChannelLayer

_SWEEP_SECONDS = 5


class LocalChannelLayer(InMemoryChannelLayer):  # type: ignore[misc]
    """Sweeps expired messages only every few seconds. The stock layer scans every channel on each send."""

    _next_sweep = 0.0

    def __init__(self) -> None:
        super().__init__(capacity=10_000)  # One channel receives the notifications for every socket.

    def _clean_expired(self) -> None:
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            super()._clean_expired()
