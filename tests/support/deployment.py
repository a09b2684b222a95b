"""A production site, and scripted players who go on playing while a test does it harm."""

import asyncio
import threading
from contextlib import contextmanager

from benchmarks.harness import games
from benchmarks.harness.players import Ledger, Player
from benchmarks.harness.processes import eventually
from benchmarks.harness.sites import installation
from tests.support.services import or_skip

SOUND = {"lost": 0, "lost_judgements": 0, "doubled": 0}


@contextmanager
def production(folder, **settings):
    with or_skip(installation(folder, production=True, **settings)) as site:
        yield site


class Playing:
    """On leaving, each finishes their round, and what they were told is held against the database."""

    def __init__(self, site, count=4, seconds_a_move=0.05):
        self.site, self.ledger, self._pace = site, Ledger(), seconds_a_move
        self.players = [Player(site.doors, games.SLUG, self.ledger, seed) for seed in range(count)]
        self._rounds, self._stopping, self._error = [0] * count, False, None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        self._wait(lambda: len(self.ledger.acknowledged) >= 2 * len(self.players))
        return self

    def __exit__(self, failure, *rest):
        self._stopping = True
        if not failure:
            self._wait(lambda: not self._thread.is_alive())
            assert games.audit(self.site, self.ledger) == SOUND
            assert self.ledger.votes
            assert not self.ledger.refusals

    def moves_on(self):
        before = len(self.ledger.acknowledged)
        self._wait(lambda: len(self.ledger.acknowledged) > before + len(self.players))

    def goes_on(self):
        """Wait until everyone has finished another round."""
        before = list(self._rounds)
        self._wait(lambda: all(now > then for now, then in zip(self._rounds, before, strict=True)))

    def _wait(self, condition):
        eventually(lambda: self._error or condition(), 90)
        if self._error:
            raise self._error

    def _run(self):
        try:
            asyncio.run(self._play())
        except Exception as error:  # noqa: BLE001 - raised again in the test's own thread
            self._error = error

    async def _play(self):
        async def play(place, player):
            while not self._stopping:
                await games.play_round(player, self._pace)
                self._rounds[place] += 1
            await player.leave()

        await asyncio.gather(*(player.join() for player in self.players))
        await asyncio.gather(*(play(*each) for each in enumerate(self.players)))


def is_aggregated(site):
    """Whether the published run has read every vote. The task's rest between runs is cut short."""
    site.query("UPDATE corpora_task SET aggregate_after = '2000-01-01'")
    return site.query(
        "SELECT 1 FROM corpora_task t JOIN corpora_run r ON r.id = t.published_run_id "
        f"WHERE t.slug = '{games.SLUG}' AND r.revision = t.revision"
    )
