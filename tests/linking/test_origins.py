"""Making a linking task from a span task, and keeping it in step."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from corpora.items import documents
from corpora.models import Flag, Judgement, Task
from corpora.results import adjudication, runs
from corpora.revising import correcting, removing, undoing
from linking import origins
from linking.answers import to_spans
from linking.console import adjudicating
from spans import InputError, Notices
from tests.support.corpus import add, lines_of, marks, record, store, work
from tests.support.linking import FILLER, Linker, by_words, chains_in

pytestmark = pytest.mark.django_db

TALE = ("[A fox] found [a lantern] .", "[She] carried [it] to [a badger] .", "[He] thanked [her] .")
RIGHTLY = by_words({"She": "A fox", "it": "a lantern", "He": "a badger", "her": "She"})


def span_task(lines=TALE, **options):
    task = store([record(each, players=[each, each], doc="fox") for each in lines], **options)
    runs.aggregate(task)
    return task


def linked(source, layer="best", **more):
    task = origins.make(source, origins.options_for(source, "chains", layer, None, **more), layer)
    Task.objects.update(check_share=0)
    return task


def decide(source, number, notation):
    adjudication.decide(source, source.items.live().get(sentence__number=number), marks(notation), None)


def refresh(task):
    said = origins.refresh(task, notices := Notices())
    runs.aggregate(task)
    return said, notices.messages


def words_of(task):
    return [words for each in task.passages.order_by("pk") for words in each.words.values()]


def test_one_button_makes_a_task_as_private_as_its_source_and_with_its_team(admin_client):
    source = span_task(audience="link")
    source.members.create(user=User.objects.create_user("rae"), role="researcher")
    assert "Make a linking task" in admin_client.get("/console/tasks/tale/publish/").text
    page = admin_client.post("/console/tasks/tale/linking/", {"mentions": "best"})
    work()
    assert "/console/tasks/tale-chains/" in admin_client.get(page["Location"]).text
    task = Task.objects.get(slug="tale-chains")
    assert (task.kind, task.audience, task.key != source.key) == ("linking", "link", True)
    assert dict(task.members.values_list("user__username", "role")) == {"admin": "owner", "rae": "researcher"}
    assert words_of(task) == ["A fox", "a lantern", "She", "it", "a badger", "He", "her"]
    assert "Refresh the mentions" in admin_client.get("/console/tasks/tale-chains/").text


@pytest.mark.parametrize(
    ("layer", "words"),
    [
        ("best", ["gold", "silver", "decided"]),
        ("silver", ["crowd", "silver", "decided"]),
        ("gold", ["gold", "decided"]),
    ],
)
def test_the_mentions_come_from_the_chosen_layers(layer, words):
    source = store(
        [
            record("[gold] crowd", gold=True, players=["gold [crowd]"] * 2, doc="a"),
            record("the silver", players=["the [silver]"] * 2, doc="a"),
            record("[was] decided", gold=True, doc="a"),
            record("nobody judged this", doc="b"),
            record("[a lesson]", gold=True, role="tutorial", doc="c"),
        ]
    )
    runs.aggregate(source)
    decide(source, 2, "was [decided]")
    task = linked(source, layer)
    assert (words_of(task), task.corpus.documents.count()) == (words, 1)


def test_a_task_that_cannot_be_made_names_the_cause_and_leaves_nothing():
    source = store([record("no marks yet")])
    for slug, layer, cause in [
        ("new", "best", "no mentions yet"),
        ("tale", "best", "taken"),
        ("new", "x", "choose from"),
    ]:
        with pytest.raises(InputError, match=cause):
            origins.make(source, origins.options_for(source, slug, layer, None), layer)
    assert Task.objects.count() == 1


def test_only_an_owner_who_may_make_tasks_can_link_and_only_the_sources_team_can_refresh():
    source, client = span_task(), Client()
    source.members.create(user=(owner := User.objects.create_user("olga")), role="owner")
    client.force_login(owner)
    assert (
        "may make tasks"
        in client.post("/console/tasks/tale/linking/", {"mentions": "best"}, follow=True).text
    )
    linked(source)
    source.members.all().delete()
    assert "only the team" in client.post("/console/tasks/chains/linking/refresh/", follow=True).text


def test_the_mentions_stay_fixed_until_a_refresh_which_keeps_the_links_through_one_that_goes():
    task = linked(source := span_task(), judgements_wanted=1)
    Linker().play(RIGHTLY)
    decide(source, 1, "She carried [it] to [a badger] .")
    assert "She" in words_of(task)
    assert refresh(task) == ("Removed 1 mention.", [])
    assert lines_of(task)[2]["links"][1] == [2, 3, [0, 0, 2], 1.0]
    assert chains_in(lines_of(task)) == [["A fox", "her"], ["a lantern", "it"], ["a badger", "He"]]
    assert (refresh(task)[0], task.judgements_remaining) == ("The mentions have not changed.", 0)
    decide(source, 1, TALE[1])
    assert refresh(task)[0] == "Added 1 mention."
    assert (chains_in(lines_of(task))[0], task.judgements_remaining) == (["A fox", "She", "her"], 0)


def test_a_passage_that_gains_a_mention_asks_its_players_only_what_may_have_changed():
    source = span_task([TALE[0], "[She] carried [it] to a badger .", TALE[2]])
    task, player = linked(source, judgements_wanted=1), Linker()
    player.play(by_words({"She": "A fox", "it": "a lantern", "her": "She"}))
    decide(source, 1, TALE[1])
    assert refresh(task)[0] == "Added 1 mention. Opened 1 judged passage again, for the new mentions."
    assert (chains_in(lines_of(task)), task.judgements_remaining) == (
        [["A fox", "She", "her"], ["a lantern", "it"]],
        1,
    )
    assert documents.progress_of(task, [task.corpus.documents.get()])[0][2:] == (1, 0, 0)
    assert [player.round.words[each] for each in player.look().questions] == ["a badger", "He"]
    player.play(RIGHTLY)
    runs.aggregate(task)
    assert (chains_in(lines_of(task))[2], Judgement.objects.filter(item__task=task).count()) == (
        ["a badger", "He"],
        2,
    )


def test_a_disputed_passage_stays_in_the_queue_when_it_asks_again():
    task = linked(source := span_task([TALE[0], "[She] ran to it ."]))
    Linker().play(RIGHTLY), Linker().play(by_words({}))
    decide(source, 1, "[She] ran to [it] .")
    refresh(task)
    task.refresh_from_db()
    assert adjudicating.waiting(task, 5) == [task.items.get(retired=False).pk]


def test_a_round_that_is_open_during_a_refresh_still_counts():
    source = span_task([TALE[0], "[She] carried [it] to a badger ."])
    task, player = linked(source, judgements_wanted=1), Linker()
    replies = RIGHTLY(player.look())
    decide(source, 1, TALE[1])
    refresh(task)
    player.done(replies)
    runs.aggregate(task)
    assert (len(chains_in(lines_of(task))), player.look().votes) == (2, True)


def test_a_link_to_a_mention_that_has_gone_from_an_earlier_passage_keeps_its_chain():
    source = span_task([*TALE, FILLER, "[The vixen] slept .", FILLER])
    task, player = linked(source, judgements_wanted=1), Linker()
    player.play(RIGHTLY), player.play(by_words({"The vixen": "her"}))
    decide(source, 2, "[He] thanked her .")
    decide(source, 4, "[The vixen] [slept] .")
    refresh(task)
    assert chains_in(lines_of(task))[0] == ["A fox", "She", "The vixen"]
    player.look()
    board = player.page.context["passage"]
    assert board["earlier"][board["answers"][player.id_of("The vixen")]]["words"] == "She"
    assert player.play(by_words({})).status_code == 200


def test_a_decided_passage_that_gains_a_mention_goes_back_to_the_expert():
    task = linked(source := span_task([TALE[0], "[She] ran to it ."]))
    item = task.items.get()
    adjudication.decide(task, item, to_spans(dict.fromkeys(item.sentence.passage.words, "new")), None)
    decide(source, 1, "[She] ran to [it] .")
    refresh(task)
    assert adjudicating.waiting(task, 5) == [item.pk]
    item = task.items.get()
    adjudication.decide(task, item, to_spans(dict.fromkeys(item.sentence.passage.words, "new")), None)
    assert adjudicating.waiting(task, 5) == []


def test_a_refresh_follows_corrections_and_new_documents_and_removes_no_work():
    task = linked(source := span_task())
    Linker().play(RIGHTLY)
    correcting.correct(source, source.items.get(sentence__number=0).pk, "fix", 2, "stole", None, Notices())
    add([record("[An owl] woke , and [it] flew .", gold=True, doc="owl")])
    runs.aggregate(source)
    said, notices = refresh(task)
    assert (said, "text has changed" in notices[0], len(chains_in(lines_of(task)))) == (
        "Added 1 document.",
        True,
        3,
    )
    undoing.undo(task, None)
    work()
    assert (task.passages.count(), refresh(task)[0]) == (1, "Added 1 document.")
    removing.remove_documents(source, ["fox"])
    assert ("lacks" in refresh(task)[1][0], len(chains_in(lines_of(task)))) == (True, 3)
    removing.delete_task(source)
    work()
    with pytest.raises(InputError, match="deleted"):
        refresh(task)
    removing.delete_task(task)
    work()
    assert not task.passages.exists()


def test_not_a_phrase_flags_the_mention_in_its_span_task_even_after_a_correction(admin_client):
    linked(source := span_task())
    correcting.correct(source, source.items.get(sentence__number=1).pk, "fix", 1, "took", None, Notices())
    Linker().play(by_words({"it": "not-a-phrase", "a badger": "not-a-phrase"}))
    flag = Flag.objects.open().get()
    assert (flag.item.task, flag.item.sentence.tokens[1], flag.phrases) == (
        source,
        "took",
        ["it", "a badger"],
    )
    assert "“<bdi>a badger</bdi>”" in admin_client.get("/console/tasks/tale/adjudicate/").text
