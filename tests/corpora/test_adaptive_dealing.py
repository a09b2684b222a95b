import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from aggregation import adaptive
from corpora import managing
from corpora.crowd import choosing, trust
from corpora.models import Item, Player, Task
from corpora.results import freshness, runs
from tests.support.corpus import record, store
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db(transaction=True)

SURE = [record(f"sure{n} a fox ran", players=["sure [a fox] ran"] * 4) for n in range(12)]
SPLIT = record("split big dog ran", players=["split [big dog] ran", "[split big] dog [ran]"])
NEW = record("new cat ran off")


def adaptive_task(lines):
    task = store(lines, judgements_wanted=6)
    managing.change_settings(task, policy="adaptive", confidence=0.9)
    freshness.refresh_here(task)
    return Task.objects.get()


def dealt(task):
    guest = Guest(task, Clock())
    view = guest.play()
    guest.leave()
    return guest, (view["tokens"][0], view["votes"])


def test_unjudged_items_come_first_then_doubtful_ones_and_confident_ones_retire():
    task = adaptive_task([*SURE, SPLIT, NEW])
    assert Item.UNJUDGED == adaptive.UNJUDGED
    assert task.judgements_remaining == 4 + 6
    order = [dealt(task)[1] for _ in range(11)]
    assert order[0] == ("new", True)
    assert sorted(order[:10]) == [("new", True)] * 6 + [("split", True)] * 4
    assert order[10][1] is False


def test_players_who_arrive_between_runs_spread_out_and_a_skip_gives_the_place_back():
    task = adaptive_task([record(f"new{n} cat ran") for n in range(3)])
    guests, names = zip(*(dealt(task) for _ in range(3)), strict=True)
    assert [name for name, _ in names] == ["new0", "new1", "new2"]
    guests[1].move("skip")
    assert dealt(task)[1] == ("new1", True)


def test_a_retired_item_reopens_when_it_loses_a_vote_or_the_policy_changes():
    task = adaptive_task(SURE)
    assert task.percent_complete == 100
    trust.exclude(task, Player.objects.get(pseudonym="p0"))
    assert (dealt(task)[1][1], Task.objects.get().judgements_remaining) == (True, 12 * 3)
    trust.include(task, Player.objects.get(pseudonym="p0"))
    freshness.refresh_here(task)
    assert Task.objects.get().percent_complete == 100
    managing.change_settings(task, policy="fixed")
    assert Task.objects.get().judgements_remaining == 12 * 2


@pytest.mark.parametrize(("policy", "index"), [("adaptive", "next_by_priority"), ("fixed", "next_in_pool")])
def test_choosing_reads_an_index_in_order(policy, index):
    task = store([record(f"cat{n}") for n in range(3000)])
    task.policy = policy
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
        with CaptureQueriesContext(connection) as made:
            choosing.Unseen(task, [Player(pk=1)]).needing_votes()
        cursor.execute(f"{connection.ops.explain_query_prefix()} {made[-1]['sql']}")
        plan = str(cursor.fetchall())
    assert (index in plan, "TEMP B-TREE" in plan or "Sort" in plan) == (True, False), plan


def test_the_settings_page_switches_the_policy(admin_client):
    task = store(SURE, judgements_wanted=6)
    runs.aggregate(task)
    form = admin_client.get("/console/tasks/tale/settings/").context["form"]
    given = {field.name: field.value() for field in form} | {
        "policy": "adaptive",
        "confidence": 0.9,
        "save": "",
    }
    assert "ISO code" in admin_client.post("/console/tasks/tale/settings/", given | {"countries": "UK"}).text
    admin_client.post("/console/tasks/tale/settings/", given | {"countries": "ie, gb"})
    freshness.refresh_here(task)
    assert (Task.objects.get().countries, Task.objects.get().percent_complete) == (["GB", "IE"], 100)


def test_there_is_work_before_a_run_has_ranked_it():
    task = store([SPLIT], judgements_wanted=2)
    managing.change_settings(task, policy="adaptive", judgements_wanted=3)
    assert dealt(task)[1] == ("split", True)
