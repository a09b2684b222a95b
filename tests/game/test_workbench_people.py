"""Who may use the workbench, and which documents they get."""

from collections import Counter
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from corpora.crowd import allotting, colleagues, trust
from corpora.models import DocumentAssignment, Judgement
from corpora.revising import removing
from tests.support.corpus import lines_of, record, store, work
from tests.support.workbench import Annotator

pytestmark = pytest.mark.django_db

PAGE = "/console/tasks/tale/workbench/"
SETTINGS = {"save": "", "hands_out": "on", "percent_twice": 0, "suggestions": "never"}


def library(documents=3, wanted=2):
    lines = [record(f"a fox n{n} s{sent}", doc=f"d{n}") for n in range(documents) for sent in range(2)]
    return store(lines, judgements_wanted=wanted, audience="nobody")


def test_the_link_admits_to_the_workbench_alone_until_it_is_replaced(client, admin_client):
    library()
    link = admin_client.get(PAGE).context["link"]
    assert "Sign up" in client.get(link).text
    assert "/log-in/" in client.get("/annotate/tale/").url
    client.force_login(User.objects.create_user("ann"))
    assert (client.get("/annotate/tale/").status_code, "Join as ann" in client.get(link).text) == (404, True)
    assert client.post(link, follow=True).context["document"].name == "d0"
    assert [client.get(page).status_code for page in (PAGE, "/play/tale/")] == [403, 404]
    admin_client.post(PAGE, {"new_key": ""})
    assert (client.get(link).status_code, "/annotate/tale/" in client.get("/").text) == (404, True)


def test_removing_someone_keeps_their_work_and_frees_what_they_had_not_finished(admin_client):
    ann = Annotator(task := library(), "ann")
    ann.finish_document()
    ann.send(ann.page()["rows"][0])
    admin_client.post(PAGE, {"remove": ann.user.pk})
    link = admin_client.get(PAGE).context["link"]
    assert "has removed you" in ann.client.post(link).text
    assert (ann.client.get(ann.start).status_code, Judgement.objects.count()) == (404, 3)
    assert Annotator(task, "bo").finish_document() == "d1"
    admin_client.post(PAGE, {"readmit": ann.user.pk})
    assert ann.page()["name"] == "d2"


@pytest.mark.parametrize(("percent", "twice"), [(0, 0), (25, 3), (100, 10)])
def test_exactly_the_chosen_share_of_documents_is_done_twice(percent, twice, admin_client):
    task = library(10, wanted=3)
    admin_client.post(PAGE, SETTINGS | {"percent_twice": percent})
    people = [Annotator(task, name) for name in ("ann", "bo", "cy")]
    while {each.finish_document() for each in people} != {None}:
        pass
    depths = Counter(len(line["annotations"]) for line in lines_of(task))
    assert depths == Counter({1: 2 * (10 - twice), 2: 2 * twice})
    assert f"10 of 10 handed out, and {twice} of those twice" in admin_client.get(PAGE).text


def test_an_owner_assigns_documents_and_sees_the_progress(admin_client):
    task = library(wanted=1)
    ann, bo, (first, _, last) = (
        Annotator(task, "ann"),
        Annotator(task, "bo"),
        task.corpus.documents.order_by("pk"),
    )
    assert "no document can be done twice" in admin_client.post(PAGE, SETTINGS | {"percent_twice": 5}).text
    admin_client.post(PAGE, SETTINGS | {"hands_out": ""})
    assert ann.page() is None
    for _ in range(2):
        admin_client.post(PAGE, {"assign": "", "user": ann.user.pk, "document": [last.pk]})
    both = {"assign": "", "user": bo.user.pk, "document": [first.pk, last.pk]}
    assert ("has as many annotators" in admin_client.post(PAGE, both).text, bo.page()) == (True, None)
    row = ann.page()["rows"][0]
    ann.send(row, "[a fox]", "unsure")
    shown = next(each for each in admin_client.get(PAGE).context["people"] if each["user"] == ann.user)
    assert [shown[name] for name in ("done", "total", "finished", "documents", "questions")] == [
        1,
        2,
        0,
        1,
        1,
    ]
    admin_client.post(PAGE, {"take_back": DocumentAssignment.objects.get().pk})
    assert "no longer yours" in ann.refusal(row)
    admin_client.post(PAGE, both)
    assert [bo.finish_document() for _ in range(3)] == ["d0", "d2", None]
    assert [len(line.get("annotations", ())) for line in lines_of(task)] == [1, 1, 0, 0, 1, 1]


def test_a_document_that_was_only_looked_at_is_soon_free_again():
    task = library()
    ann, bo, cy = (Annotator(task, name) for name in ("ann", "bo", "cy"))
    assert ann.page()["name"] == "d0"
    bo.send(bo.page()["rows"][0])
    allotting.next_document(task, cy.user, timezone.now() + timedelta(hours=1))
    assert [each.page()["name"] for each in (cy, bo, ann)] == ["d0", "d1", "d2"]


def test_the_documents_of_someone_who_is_excluded_or_gone_are_handed_out_again():
    task = library()
    ann, bo, cy = (Annotator(task, name) for name in ("ann", "bo", "cy"))
    ann.finish_document()
    bo.send(bo.page()["rows"][0])
    trust.exclude(task, User.objects.get(pk=ann.user.pk).player)
    bo.user.delete()
    assert (ann.page(), [cy.finish_document() for _ in range(2)]) == (None, ["d0", "d1"])


def test_a_document_can_be_removed_while_it_is_open():
    ann = Annotator(task := library(), "ann")
    first, second = (page := ann.page())["rows"]
    for notation in ("[a] fox", "[a fox]"):
        ann.send(first, notation)
    removing.remove_documents(task, ["d0"])
    assert "corrected or removed" in ann.refusal(second)
    work()
    assert "corrected or removed" in ann.refusal(second)
    assert (ann.page(f"documents/{page['document']}/"), ann.page()["name"]) == (None, "d1")


def test_a_researcher_annotates_but_does_not_see_the_link(client):
    client.force_login(user := User.objects.create_user("reader"))
    (task := library()).members.create(user=user, role="researcher")
    assert colleagues.change_settings(task).key not in client.get(PAGE).text
    assert client.get("/annotate/tale/", follow=True).context["document"].name == "d0"
