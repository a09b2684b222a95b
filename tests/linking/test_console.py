"""What a linking task inherits: the workbench, adjudication, the dashboard, exports and the API."""

import json
from datetime import timedelta

import pytest
import udapi
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from corpora.crowd import colleagues
from corpora.models import EarlierJudgement, Job, Judgement, Task
from corpora.results import reports, runs
from linking.answers import from_rows
from spans import InputError, Notices
from tests.support.corpus import add, datasheet_of, exported, lines_of, record, store, work
from tests.support.linking import FOX, LONG, Linker, all_new, by_words, chains_in, linking_task, sentences

pytestmark = pytest.mark.django_db

CONSOLE = "/console/tasks/chains"
FOX_CHAINS = [["A fox", "She", "her"], ["a lantern", "it"], ["a badger", "He"]]


def gold_of(item):
    return {str(mention): str(reply) for mention, reply in from_rows(item.gold).items()}


def crowd(task, *ways):
    for way in ways:
        Linker().play_all(*filter(None, [way]))
    runs.aggregate(task)


def colleague(task):
    client = Client()
    client.force_login(User.objects.create_user("cleo"))
    client.post(f"/annotate/chains/join/{colleagues.change_settings(task).key}/")
    return client


def save(client, item, answer, **more):
    return client.post(
        f"/annotate/chains/passages/{item.pk}/", {"answer": json.dumps(answer)} | more, follow=True
    )


def test_a_colleague_links_a_document_in_order_and_revises_a_passage(admin_client):
    task = linking_task(sentences(LONG), audience="nobody")
    client = colleague(task)
    page = client.get("/annotate/chains/", follow=True)
    for place in (1, 2, 3):
        assert page.context["place"] == place
        page = save(client, page.context["item"], gold_of(page.context["item"]))
    assert "Finished" in page.text
    first = task.items.earliest("pk")
    again = client.get(f"/annotate/chains/documents/{first.sentence.document_id}/?sentence={first.pk}")
    assert (again.context["passage"]["answers"], again.context["passage"]["asked"]) == (gold_of(first), [])
    save(client, first, gold_of(first)), save(client, first, gold_of(first) | {"8-9": "nothing"})
    runs.aggregate(task)
    assert (Judgement.objects.count(), EarlierJudgement.objects.count()) == (3, 1)
    assert chains_in(lines_of(task))[2] == ["the lantern", "it"]
    assert [8, 9, "3-5"] in lines_of(task)[0]["passage"]["superseded"][0]["replies"]
    assert "3 of 3" in admin_client.get(f"{CONSOLE}/workbench/").text
    assert client.get(f"{CONSOLE}/").status_code in (403, 404)


def test_the_workbench_keeps_the_quota_and_refuses_half_an_answer():
    task = linking_task(sentences(LONG), judgements_wanted=1)
    Linker().play()
    client, (full, free, _) = colleague(task), task.items.order_by("pk")
    assert client.get("/annotate/chains/", follow=True).context["item"] == free
    refused = save(client, full, gold_of(full))
    assert (refused.status_code, refused.context["passage"]["answers"]) == (409, {})
    assert ("has no reply" in save(client, free, {}).text, Judgement.objects.count()) == (True, 1)


def test_an_unsure_colleague_comes_first_in_the_queue_and_sees_the_decision(admin_client):
    task = linking_task(sentences(FOX, "a"), sentences([*FOX, "End ."], "b"))
    client, (asked, disputed) = colleague(task), task.items.order_by("pk")
    client.get("/annotate/chains/")
    assert save(client, asked, {}, unsure="6-7").context["item"] == asked
    crowd(task, None, all_new)
    page = admin_client.get(f"{CONSOLE}/passages/", follow=True)
    assert (page.context["item"], page.context["questions"].get().phrases) == (asked, ["She"])
    assert ("She", [("“A fox”", 1), ("New", 1)]) in [each[1:] for each in page.context["disputes"]]
    page = admin_client.post(page.redirect_chain[-1][0], {"answer": json.dumps({"6-7": "3-5"})}, follow=True)
    assert page.context["item"] == disputed
    assert chains_in(lines_of(task))[0] == ["a lantern", "She"]
    seen = client.get(f"/annotate/chains/documents/{asked.sentence.document_id}/")
    assert seen.context["passage"]["answers"]["6-7"] == "3-5"
    for _ in range(2):
        admin_client.post(
            f"{CONSOLE}/passages/{asked.pk}/", {"undo": asked.decisions.values_list("pk").first() or 1}
        )
    assert chains_in(lines_of(task))[:3] == FOX_CHAINS


def test_a_question_stays_open_when_its_annotator_finishes_the_passage():
    task = linking_task()
    client, item = colleague(task), task.items.get()
    client.get("/annotate/chains/")
    (
        save(client, item, {}, unsure="6-7"),
        save(client, item, {}, unsure="8-9"),
        save(client, item, gold_of(item)),
    )
    assert (item.flags.open().get().phrases, item.judgements.count()) == (["She", "it"], 1)


def test_an_expert_never_starts_from_evaluation_gold_and_can_make_a_check(admin_client):
    task = linking_task()
    item = task.items.get()
    address = f"{CONSOLE}/passages/{item.pk}/"
    assert set(admin_client.get(address).context["passage"]["answers"].values()) == {"new"}
    assert admin_client.post(address, {"answer": '{"6-7": "8-9"}'}).status_code == 400
    admin_client.post(address, {"answer": json.dumps(gold_of(item)), "role": "check"})
    assert (task.items.get().status, chains_in(lines_of(task))) == ("check", FOX_CHAINS)


def test_the_dashboard_the_annotators_and_the_document_show_the_chains(admin_client):
    task = linking_task(sentences(LONG))
    crowd(task, None, None, all_new)
    data = reports.compute(task, "dashboard").data
    assert [data["counts"][name] for name in ("chains", "judgements", "annotators")] == [3, 9, 3]
    assert (data["evaluation"]["silver"]["conll"], data["agreement"]["conll"]) == pytest.approx((100, 50))
    assert sorted(task.annotators.values_list("exact", flat=True)) == pytest.approx([2 / 11, 1, 1])
    for page in ("", "annotators/", "settings/", "publish/", "chains/", "studies/", "imports/", "remove/"):
        assert admin_client.get(f"{CONSOLE}/{page}").status_code == 200
    document = f"{CONSOLE}/chains/{task.corpus.documents.get().pk}/"
    assert admin_client.get(document).context["chains"][0] == (1, 1, "A fox", 5)
    followed = admin_client.get(document, {"chain": 1}).context["page"].rows
    assert [each.passage.number for each, _ in followed] == [1, 3]


def test_udapi_reads_the_chains_of_an_export(tmp_path):
    task = linking_task(sentences(FOX))
    crowd(task, by_words({"She": "A fox", "her": "She", "He": "a badger", "it": "nothing"}))
    (file := tmp_path / "chains.conllu").write_text(exported(task, "conllu"))
    found = [
        [" ".join(w.form for w in m.words) for m in e.mentions]
        for e in udapi.Document(str(file)).coref_entities
    ]
    assert sorted(found) == [["A fox", "She", "her"], ["a badger", "He"], ["a lantern"]]
    assert "probability" not in file.read_text()
    (file := tmp_path / "gold.conll").write_text(exported(task, "conll2012", layer="gold"))
    again, _ = add(file, slug="again", kind="linking", language="xx")
    work()
    assert chains_in(lines_of(again.task), "gold_entity_ids") == FOX_CHAINS


def test_an_export_says_what_is_unlinked_and_a_threshold_cuts_doubtful_links():
    task = linking_task(sentences(LONG))
    with pytest.raises(InputError, match="no passage has chains"):
        exported(task, only_judged=True)
    Linker().play(), Linker().play(by_words({"She": "A fox", "her": "She"}))
    runs.aggregate(task)
    exported(task, "conllu", notices=(notices := Notices()))
    assert any("stands alone" in each for each in notices.messages)
    lines = [json.loads(line) for line in exported(task, only_judged=True, threshold=0.9).splitlines()]
    assert (len(lines), chains_in(lines)) == (4, FOX_CHAINS[:1])
    assert lines[1]["links"][0] == [0, 1, [0, 0, 2], 1.0]
    assert [len(each) for each in lines[1]["link_annotations"].values()] == [3, 3]
    assert [each["opponent"] for each in lines[0]["passage"]["rounds"]] == ["none", "replay"]


def test_silver_chains_never_come_back_as_gold():
    crowd(task := linking_task(), None)
    again, notices = add(lines_of(task), slug="again", kind="linking", language="xx")
    work()
    assert (again.task.items.get().gold, any("silver chains" in each for each in notices)) == (None, True)


@pytest.mark.parametrize("name", ["links", "passage"])
def test_a_users_own_spans_are_noticed_under_a_name_that_a_linking_export_also_uses(name):
    _, notices = add([record("[Ann] left", gold=True, **{name: [{"start": 0, "end": 3}]})], language="xx")
    assert any(f'"{name}" seems to hold spans' in each for each in notices)


def test_a_file_without_mentions_says_where_to_get_them():
    store([record("no marks")], kind="linking")
    work()
    assert "mark them in a span task" in Job.objects.get().result["notices"][0]


def test_a_snapshot_has_a_datasheet():
    crowd(task := linking_task(), None, None)
    sheet, prose = datasheet_of(task)
    assert (sheet["counts"]["chains"], sheet["agreement"]["alpha"]) == (3, 1)
    assert "silver scores 100.0 CoNLL" in prose


def test_the_api_makes_reads_decides_and_refreshes(admin_client):
    def post(route, body):
        return admin_client.post(f"/api/tasks/{route}", body, "application/json")

    store([record("[Ann] left , and [she] ran .", gold=True)])
    assert post("tale/linking", {"task": "no good"}).status_code == 400
    job = post("tale/linking", {"task": "chains", "judgements": 2}).json()
    work()
    assert admin_client.get(f"/api/jobs/{job['id']}").json()["result"]["task"] == "chains"
    (passage,) = admin_client.get("/api/tasks/chains/passages").json()["items"]
    assert (passage["mentions"], passage["links"]) == ([[0, 1, ""], [4, 5, ""]], [])
    decision, links = f"chains/sentences/{passage['item']}/decision", [[0, 1, "new"], [4, 5, "0-1"]]
    assert "has no reply" in post(decision, {"spans": links[1:]}).json()["detail"]
    assert post(decision, {"spans": links}).status_code == 201
    job = post("chains/refresh-mentions", {}).json()
    work()
    assert "not changed" in admin_client.get(f"/api/jobs/{job['id']}").json()["result"]["summary"]
    assert admin_client.get("/api/tasks/chains/passages").json()["items"][0]["links"] == links
    assert chains_in(lines_of(Task.objects.get(slug="chains"))) == [["Ann", "she"]]


def test_the_annotators_page_keeps_asking_while_its_report_rests(admin_client):
    task = linking_task()
    reports.compute(task, "dashboard")
    assert "data-refresh" not in admin_client.get(f"{CONSOLE}/annotators/").text
    task.reports.update(rests_until=timezone.now() + timedelta(minutes=1))
    Linker().play()
    assert "data-refresh" in admin_client.get(f"{CONSOLE}/annotators/").text
