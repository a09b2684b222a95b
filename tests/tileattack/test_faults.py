"""The processes of docker-compose.yml, harmed in mid-game. Leaving `Playing` checks that nothing was lost."""

import asyncio
import json
import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager

import pytest

from benchmarks.harness import games
from benchmarks.harness.players import Ledger, Player
from benchmarks.harness.processes import eventually
from tests.support.backups import check_a_backup_in_mid_game
from tests.support.deployment import SOUND, Playing, is_aggregated, production
from tests.tileattack.keep_database import PRELUDE

WAITING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
PAGE_THREADS = 3
QUEUE_A_JOB = """
from corpora.models import Task
from corpora.results import exports
exports.queue(Task.objects.get(slug="demo"), exports.Choices(), None, refresh=False)
"""
LEAVE_THE_SHARDS_TO_WORKERS = """
import pytest
from corpora.jobs import running
from corpora.models import Task
from corpora.results import runs
from tests.support.large import shrink_limits
shrink_limits(pytest.MonkeyPatch(), sample=100, shard=200, few=100)
with running._PROCESS_TURN:
    runs.aggregate(Task.objects.get(slug="crowd"))
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with production(tmp_path_factory.mktemp("faults"), TILEATTACK_PAGE_THREADS=str(PAGE_THREADS)) as made:
        games.stock(made, sentences=1200, judgements=3000)
        made.start()
        yield made


@contextmanager
def holding(site, statement):
    """A slow transaction, with whatever locks its statement takes."""
    with closing(site.connect()) as connection:
        connection.cursor().execute(statement)
        yield


def waiting(site):
    return site.query(WAITING)[0][0]


def readiness(door):
    page = door.get("/readyz")
    return page.status, json.loads(page.text)


async def meet(site):
    """Two players on different web processes, in one round."""
    ann, bo = (Player(site.doors, games.SLUG, ledger, seed) for ledger in [Ledger()] for seed in (0, 1))
    await asyncio.gather(ann.join(), bo.join())
    await asyncio.gather(ann.deal(), bo.deal())
    assert ann.view["id"] == bo.view["id"]
    assert ann.door != bo.door
    return ann, bo


def test_a_web_process_is_killed(site):
    with Playing(site) as crowd:
        site.webs[0].kill()
        crowd.goes_on()
        assert {player.door for player in crowd.players} == {site.doors[1]}
        site.webs[0].start().ready()
    assert crowd.ledger.dropped >= 2


def test_a_vote_that_was_committed_but_never_acknowledged_counts_once(site):
    # A deferred trigger stops the transaction inside COMMIT, which goes through although its client has died.
    site.query(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS "
        "'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';"
        "CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON corpora_judgement INITIALLY DEFERRED "
        "FOR EACH ROW EXECUTE FUNCTION stall()"
    )

    async def play():
        ann, bo = await meet(site)
        await ann.move("mark", [0, 1, ""])
        with holding(site, "SELECT pg_advisory_lock(1)"):
            done = asyncio.create_task(ann.move("done"))
            await asyncio.to_thread(eventually, lambda: site.query(WAITING + " AND query = 'COMMIT'")[0][0])
            site.webs[0].kill()
            assert not done.done()
        site.webs[0].start()
        await done
        await bo.finish()
        await asyncio.gather(ann.leave(), bo.leave())
        return ann.ledger

    ledger = asyncio.run(asyncio.wait_for(play(), 90))
    site.query("DROP FUNCTION stall CASCADE")
    site.webs[0].ready()
    assert (games.audit(site, ledger), len(ledger.votes), ledger.refusals) == (SOUND, 2, {})


def test_redis_restarts(site):
    redis = site.services["redis"]
    with Playing(site) as crowd:
        redis.kill()
        assert readiness(site.doors[0]) == (200, {"database": True, "redis": False})
        assert "tileattack_session" in site.doors[0].new_guest(games.SLUG)["Cookie"]
        site.run("manage", "shell", "-c", QUEUE_A_JOB)  # As a page would. It must not wait for Redis.
        crowd.moves_on()
        redis.start().ready()
    assert crowd.ledger.dropped == 0
    eventually(lambda: is_aggregated(site))
    eventually(lambda: site.query("SELECT 1 FROM corpora_job WHERE state = 'done' AND kind = 'export'"))
    assert all(process.is_running for process in site.background.values())
    # Both web processes hear rings again, and not only what their players' pings find.
    asyncio.run(asyncio.wait_for(hear_a_ring_each_way(site), 60))


async def hear_a_ring_each_way(site):
    guests = [door.new_guest(games.SLUG) for door in site.doors]
    path = f"/ws/play/{games.SLUG}/"
    async with site.doors[0].socket(path, guests[0]) as ann, site.doors[1].socket(path, guests[1]) as bo:

        async def until(socket, wanted):
            while not wanted(message := json.loads(await socket.recv())):
                pass
            return message

        for socket in (ann, bo):
            await socket.send(json.dumps({"type": "play", "room": "ours"}))
        views = [await until(socket, lambda message: message["type"] == "round") for socket in (ann, bo)]
        done = {"type": "done", "round": views[0]["id"]}
        await ann.send(json.dumps(done | {"id": "ann"}))
        await until(bo, lambda view: view["opponent"]["done"])
        await bo.send(json.dumps(done | {"id": "bo"}))
        await until(ann, lambda view: view["result"])


def test_postgres_crashes_and_restarts(site):
    postgres = site.services["postgres"]
    with Playing(site) as crowd:
        postgres.stop(signal.SIGQUIT)  # With no checkpoint, so that it must recover from its log.
        eventually(lambda: crowd.ledger.dropped)
        assert readiness(site.doors[0])[0] == 503
        assert site.doors[0].get("/healthz").status == 200
        postgres.start().ready()
        crowd.goes_on()
    assert {door.get("/").status for door in site.doors * 2 * PAGE_THREADS} == {200}
    assert readiness(site.doors[0]) == (200, {"database": True, "redis": True})
    eventually(lambda: is_aggregated(site))
    assert not site.query("SELECT error FROM corpora_job WHERE state = 'failed'")


def test_a_slow_query_holds_up_only_its_own_round(site):
    async def play():
        stuck, partner = await meet(site)
        other, friend = await meet(site)
        with holding(site, f"SELECT 1 FROM game_round WHERE id = {stuck.view['id']} FOR UPDATE"):
            move = asyncio.create_task(stuck.move("mark", [0, 1, ""]))
            await asyncio.to_thread(eventually, lambda: waiting(site))
            await other.move("mark", [0, 1, ""])
            assert (other.door, move.done(), stuck.ledger.dropped) == (stuck.door, False, 0)
            # Its client is told to be patient, until the query is given up.
            await asyncio.to_thread(eventually, lambda: stuck.ledger.dropped)
            assert stuck.ledger.told_busy
            assert "statement timeout" in site.webs[0].output
        await move
        everyone = (stuck, partner, other, friend)
        await asyncio.gather(*(player.finish() for player in everyone))
        await asyncio.gather(*(player.leave() for player in everyone))
        return stuck.ledger

    ledger = asyncio.run(asyncio.wait_for(play(), 90))
    assert (games.audit(site, ledger), len(ledger.acknowledged)) == (SOUND, 3)


def test_a_burst_of_slow_pages_takes_few_connections_and_stops_no_game(site):
    door = site.doors[0]
    with Playing(site) as crowd, ThreadPoolExecutor(200) as browsers:
        # The page reads this table, and a game does not.
        with holding(site, "LOCK TABLE corpora_enrolment"):
            burst = [browsers.submit(door.get, "/play/demo/") for _ in range(200)]
            eventually(lambda: waiting(site) >= PAGE_THREADS)
            crowd.goes_on()
            assert waiting(site) == PAGE_THREADS
            assert (door.get("/static/js/play.js").status, readiness(door)[0]) == (200, 200)
        assert {page.result().status for page in wait(burst).done} == {200}
    assert crowd.ledger.dropped == 0
    assert site.query("SELECT count(*) FROM pg_stat_activity WHERE usename = 'tileattack'")[0][0] < 40


def test_a_worker_is_killed_with_a_run_half_written(site):
    worker, runs = site.background["worker"], "SELECT r.id, count(s.id) FROM corpora_run r, corpora_silver s"
    unpublished = f"{runs} WHERE s.run_id = r.id AND r.pinned_until > now() GROUP BY r.id"
    published = f"{runs}, corpora_task t WHERE s.run_id = r.id AND t.published_run_id = r.id GROUP BY r.id"
    eventually(lambda: is_aggregated(site))
    [(before, _)] = site.query(published)
    # Silver is written 500 rows at a time. This row's item is in the second lot, and has all its judgements.
    item = "(SELECT min(id) + 550 FROM corpora_item WHERE judged = 5)"
    with closing(site.connect()) as lock:
        lock.cursor().execute(f"SELECT 1 FROM corpora_item WHERE id = {item} FOR UPDATE")
        with Playing(site) as crowd:
            [(half_written, rows)] = eventually(lambda: site.query(unpublished))
            [(job,)] = site.query("SELECT id FROM corpora_job WHERE kind = 'aggregate' AND state = 'running'")
            worker.kill()
            lock.rollback()
            crowd.moves_on()
            assert (rows, site.query(published)[0][0]) == (500, before)
    # As if the 20 silent seconds had passed.
    site.query(f"UPDATE corpora_job SET heartbeat_at = now() - interval '1 minute' WHERE id = {job}")
    worker.start()
    eventually(
        lambda: site.query(f"SELECT 1 FROM corpora_job WHERE id = {job} AND state = 'done' AND attempts = 2")
    )
    [(after, size)] = site.query(published)
    assert after == half_written + 1
    assert [(size,)] == site.query("SELECT count(DISTINCT item_id) FROM corpora_judgement")


def test_workers_do_a_runs_shards_and_resume_one_whose_worker_is_killed(site):
    worker, shards = site.background["worker"], "SELECT id FROM corpora_job WHERE kind = 'shard'"
    eventually(lambda: is_aggregated(site))
    worker.kill()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(site.run, "manage", "shell", "-c", PRELUDE + LEAVE_THE_SHARDS_TO_WORKERS)
        assert len(eventually(lambda: site.query(shards))) > 1
        with holding(site, "LOCK TABLE corpora_detection"):
            worker.start()
            eventually(lambda: waiting(site))
            worker.kill()
        site.query("UPDATE corpora_job SET heartbeat_at = now() - interval '1 minute' WHERE kind = 'shard'")
        worker.start()
        run.result()
    published = "SELECT count(*) FROM corpora_silver s JOIN corpora_task t ON t.published_run_id = s.run_id"
    assert site.query(published) == site.query("SELECT count(DISTINCT item_id) FROM corpora_judgement")


def test_judgements_reach_silver_while_a_refit_must_wait(site):
    eventually(lambda: is_aggregated(site))
    site.query("UPDATE corpora_task SET aggregate_after = now() + interval '1 day'")
    before = site.query("SELECT published_run_id FROM corpora_task ORDER BY id")
    with Playing(site) as crowd:
        crowd.goes_on()
    read = "SELECT sum(judged) FROM corpora_silver s JOIN corpora_task t ON t.published_run_id = s.run_id"
    eventually(lambda: site.query(read) == site.query("SELECT count(*) FROM corpora_judgement"))
    assert site.query("SELECT published_run_id FROM corpora_task ORDER BY id") == before


def test_a_backup_disturbs_no_game(site):
    check_a_backup_in_mid_game(site)


def test_beat_is_killed_and_then_doubled(site):
    beat = site.background["beat"]
    with Playing(site) as crowd:
        beat.kill()
        crowd.moves_on()
        beat.start()
        site.background["second beat"] = site.start_background("beat").ready()
        crowd.goes_on()
    eventually(lambda: is_aggregated(site) and not site.query("SELECT 1 FROM game_unsettled"))
    # No votes were aggregated twice, and no round was settled twice.
    newest = "SELECT max(revision) FROM corpora_run"
    assert site.query(f"SELECT count(*) FROM corpora_run WHERE revision = ({newest})") == [(1,)]
    assert not site.query(
        "SELECT 1 FROM game_standing b WHERE period = 0 "
        "AND points <> (SELECT sum(settled_points) FROM game_seat WHERE player_id = b.player_id)"
    )


def test_the_audit_notices_a_loss(site):
    [(move_id,)] = site.query("SELECT min(client_id) FROM game_move WHERE action = 'done'")
    told = Ledger(acknowledged={move_id, "never stored"}, votes={move_id: [[0, 99, ""]]})
    assert games.audit(site, told) == {"lost": 1, "lost_judgements": 1, "doubled": 0}


def test_after_all_that_every_log_is_json_and_every_process_stops_when_asked(site):
    for process in (*site.webs, *site.background.values()):
        for line in process.output.splitlines():
            assert json.loads(line).keys() >= {"time", "level", "message"}, line
        assert process.stop() == 0, process.output
