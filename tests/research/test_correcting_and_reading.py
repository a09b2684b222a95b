"""Correcting sentences and reading documents, in the console and the API."""

import html
import re

import pytest
from django.contrib.auth.models import User

from corpora.models import Flag, Replacement, Task
from corpora.results import adjudication, runs
from corpora.revising import labels, removing
from game.console import browsing, document_views
from tests.support.corpus import marks, record, store
from tests.support.correcting import correct, current
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db(transaction=True)

CONSOLE, API = "/console/tasks/tale", "/api/tasks/tale"
RUN_ON, ACROSS = "[a fox] ran [a crow] sang", "a fox [ran a crow] sang"


def address(item):
    return f"{CONSOLE}/sentences/{item.pk}/"


def texts():
    return [item.sentence.text.strip() for item in current()]


def reading(page):
    """The reading view's text, with brackets for its marks."""
    inside = re.search(r'<div class="reading"[^>]*>(.*?)</div>', page.text, re.DOTALL)[1]
    inside = re.sub(
        r'(?:<bdi data-label="([^"]*)"></bdi>)?</mark>', r"]\1", re.sub("<mark[^>]*>", "[", inside)
    )
    return html.unescape(re.sub("<[^>]*>", "", inside))


def test_a_correction_that_loses_answers_asks_first_and_a_second_tap_changes_nothing(admin_client):
    task = store([record(RUN_ON, players=[RUN_ON, ACROSS, ACROSS])])
    Guest(task, Clock()).round(RUN_ON)
    (old,), split = current(), {"action": "split", "token": 3}
    asking = admin_client.post(f"{address(old)}correct/", split)
    assert ("2 of 4 judgements no longer fit" in asking.text, current()) == (True, [old])

    done = admin_client.post(f"{address(old)}correct/", split | {"confirmed": "yes"}, follow=True)
    first, second = current()
    assert done.context["item"] == first
    for page in (done, admin_client.get(address(second))):
        assert ("2 of 4 judgements no longer fit" in page.text, f'"{address(old)}"' in page.text) == (
            True,
            True,
        )

    for stale in (
        admin_client.post(f"{address(old)}correct/", split | {"confirmed": "yes"}),
        admin_client.post(f"{address(old)}decide/", {"retire": "yes"}),
    ):
        assert (stale.status_code, "corrected or removed" in stale.text) == (400, True)
    assert Replacement.objects.count() == 1

    correct(1, "fix", 2, "sings")
    kept = admin_client.get(f"{address(old)}adjudicate/", follow=True)
    assert list(kept.context["successors"]) == current()
    assert (len(kept.context["judges"]), "Replay" in kept.text, "<form" in kept.text) == (4, True, False)


@pytest.mark.parametrize(
    ("sent", "outcome"),
    [
        ({"action": "fix", "token": 1, "text": "<b>"}, ["a <b> ran", "away"]),
        ({"action": "delete", "token": 0, "text": "a"}, ["fox ran", "away"]),
        ({"action": "join"}, ["a fox ran away"]),
        ({"action": "fix", "token": 1, "text": " "}, "type what the token should say"),
        ({"action": "split"}, "choose a token first"),
        ({"action": "split", "token": 9}, "no token 9"),
        ({"action": "split-token", "token": 1, "text": "f\0x"}, "control character"),
    ],
)
def test_the_form_corrects_or_names_the_cause(admin_client, sent, outcome):
    store([record("a fox ran"), record("away")])
    page = admin_client.post(f"{address(current()[0])}correct/", sent, follow=True)
    if isinstance(outcome, str):
        assert (page.status_code, outcome in page.text, texts()) == (400, True, ["a fox ran", "away"])
    else:
        assert (page.status_code, texts()) == (200, outcome)


def test_a_flag_leads_owners_to_the_forms_and_researchers_only_read(admin_client, client):
    task = store([record("cut of")])
    (item,) = current()
    Flag.objects.create(item=item, player=Guest(task, Clock()).player, reason="not-a-sentence")
    for page in ("adjudicate/", "sentences/?show=flagged"):
        assert f'{address(item)}#correct">Correct' in admin_client.get(f"{CONSOLE}/{page}").text

    client.force_login(reader := User.objects.create_user("reader"))
    task.members.create(user=reader, role="researcher")
    for page in (f"sentences/{item.pk}", "sentences", "documents", f"documents/{item.sentence.document_id}"):
        shown = client.get(f"{CONSOLE}/{page}/")
        assert (shown.status_code, re.findall("Correct |remove/", shown.text)) == (200, [])
    fix = {"action": "fix", "token": 1, "text": "off"}
    assert client.post(f"{address(item)}correct/", fix).status_code == 403
    assert client.post(f"{API}/sentences/{item.pk}/correction", fix, "application/json").status_code == 403

    correct(0, "fix", 1, "off")
    assert admin_client.get(f"{CONSOLE}/adjudicate/").context["item"] is None


def test_browsing_follows_corpus_order(admin_client, monkeypatch):
    store([record("a b"), record("c"), record("d"), record("e", doc="other")])
    correct(0, "split", 1)
    correct(2, "fix", 0, "C")
    ids = [item.pk for item in current()]
    pages = [admin_client.get(address(item)).context for item in current()]
    assert [page["next"] for page in pages] == [*ids[1:], None]
    assert [page["previous"] for page in pages] == [None, *ids[:-1]]

    monkeypatch.setattr(browsing, "WINDOW", 2)
    found, after = [], 0
    while after is not None:
        items, after = browsing.search(Task.objects.get(), {"after": after})
        found += items
    assert found == current()


def test_the_list_shows_each_documents_progress(admin_client):
    lines = [record("a", doc="half & half", players=["a"] * count) for count in range(3)]
    task = store(lines + [record(f"n{n}", doc=f"more {n}") for n in range(31)], judgements_wanted=2)
    correct(2, "fix", 0, "A")
    removing.remove_documents(task, ["more 0"])
    first, second = (admin_client.get(f"{CONSOLE}/documents/", {"page": n}) for n in (1, 2))
    assert [each[1:] for each in first.context["documents"][:2]] == [
        ("half & half", 3, 2, 1),
        ("more 1", 1, 0, 0),
    ]
    assert [each.name for each in second.context["documents"]] == ["more 30"]
    (found,) = admin_client.get(f"{CONSOLE}/documents/", {"q": "HALF\0"}).context["documents"]
    assert "remove/?doc=half%20%26%20half" in admin_client.get(f"{CONSOLE}/documents/{found.id}/").text

    page = admin_client.get(f"{API}/documents", {"limit": 1}).json()
    assert page["items"] == [
        {"id": found.id, "name": "half & half", "sentences": 3, "judged": 2, "complete": 1}
    ]
    assert (
        admin_client.get(f"{API}/documents", {"after": page["next"]}).json()["items"][0]["name"] == "more 1"
    )


def test_a_document_reads_as_its_text_with_silver_or_a_decision(admin_client, monkeypatch):
    nested = "[[Ann]PER 's fox]GPE ran ."
    lines = [
        record(nested, players=[nested] * 2, text="Ann's  fox ran.\n\n"),
        record("a b c d", players=["[a]PER b c d"] * 2),
        record(
            "de el <mar>",
            text="del <mar> ",
            offsets=[[0, 3], [0, 3], [4, 9]],
            players=["de [el <mar>]GPE"] * 2,
        ),
        record("[not]PER shown", gold=True),
    ]
    task = store(lines, labels=["PER", "GPE"], overlap="crossing")
    runs.aggregate(task)
    adjudication.decide(task, current()[1], marks("[a b c]PER d") + marks("a [b c d]GPE"), None)
    labels.rename(task, "GPE", "LOC")
    here = f"{CONSOLE}/documents/{current()[0].sentence.document_id}/"
    page = admin_client.get(here)
    assert reading(page) == "[[Ann]PER's  fox]LOC ran.\n\n[a [b c]]PER[ d]LOC [del <mar>]LOC not shown "
    assert [line.source for line in page.context["page"].rows] == ["silver", "expert", "silver", "unmarked"]

    monkeypatch.setattr(document_views, "SENTENCES_A_PAGE", 3)
    for query in ({"page": 2}, {"page": 99}, {"sentence": current()[3].pk}):
        assert reading(admin_client.get(here, query)) == "not shown "


def test_a_script_lists_sentences_and_corrects_one(admin_client):
    store([record(RUN_ON, players=[ACROSS]), record("last"), record("on", doc="other")])

    def listed(**query):
        found, after = [], 0
        while after is not None:
            page = admin_client.get(f"{API}/sentences", query | {"after": after, "limit": 1}).json()
            found, after = found + page["items"], page["next"]
        return found

    def post(**body):
        return admin_client.post(f"{API}/sentences/{old['id']}/correction", body, "application/json")

    old = listed()[0]
    for body, cause in [
        ({}, "not a correction"),
        ({"action": "split"}, '"token"'),
        ({"action": "fix", "token": 0}, '"text"'),
    ]:
        assert cause in post(**body).json()["detail"]
    made = post(action="split", token=3)
    assert (made.status_code, made.json()["notices"][0][:16]) == (201, "1 of 1 judgement")
    assert listed(doc="tale")[:2] == made.json()["sentences"]
    assert [(each["doc"], each["sent"], each["tokens"][-1]) for each in listed()] == [
        *(("tale", 0, "ran"), ("tale", 1, "sang"), ("tale", 2, "last"), ("other", 0, "on"))
    ]
    assert "already been corrected" in post(action="split", token=3).json()["detail"]
    for query, status in [({"doc": "none"}, 404), ({"doc": "\0"}, 422), ({"after": 10**9}, 400)]:
        assert admin_client.get(f"{API}/sentences", query).status_code == status
