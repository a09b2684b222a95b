import pytest

from corpora.models import Enrolment, Flag, Player, Task
from game import demo, tutorial
from tests.support.corpus import marks, record, store
from tests.support.table import Guest

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("notation", "kind", "words"),
    [
        ("The [fox] slept .", "bare-noun", "at “The”"),
        ("The fox [slept] .", "stray", "not a noun phrase"),
        ("[The fox slept] .", "too-long", "only “The fox”"),
        ("The [fox slept] .", "shifted", "“The fox”"),
        ("The brave [Captain Reed] waved .", "name-only", "“The brave Captain Reed”"),
        ("The [brave Captain Reed] waved .", "determiner", "left out “The”"),
        ("[The brave] Captain Reed waved .", "too-short", "“The brave Captain Reed”"),
        ("[The man] sitting outside laughed .", "post-modifier", "“sitting outside”"),
        ("[The cat] in the hat sneezed .", "post-modifier", "“in the hat”"),
        ("The cat [in the hat] sneezed .", "too-long", "only “the hat”"),
        ("She fed her [goat] .", "owner", "“her goat”"),
        ("She fed [her goat .]", "punctuation", "“her goat”"),
        ("[Alice and] Bob danced .", "coordination", "“Alice and Bob”"),
    ],
)
def test_the_demos_tutorial_explains_the_very_mistake(client, notation, kind, words):
    demo.load()
    tokens, (mark,) = record(notation)["tokens"], marks(notation)
    step = next(step for step in tutorial.steps(Task.objects.get()) if step["tokens"] == tokens)
    advice = client.get(f"/play/demo/tutorial/{step['id']}/", {"start": mark.start, "end": mark.end}).json()
    assert (advice["kind"], words in advice["message"]) == (kind, True), advice


def test_any_task_can_have_a_tutorial_and_other_gold_stays_secret(client, clock):
    task = store(
        [
            record("[Ann]PER left", gold=True, role="tutorial"),
            record("[Bo]PER came", gold=True, role="check"),
        ],
        labels=["PER", "LOC"],
    )
    lesson, check = task.items.order_by("pk")
    page = client.get("/play/tale/").text
    assert ("Ann" in page, "came" in page) == (True, False)
    wrong_label = {"start": 0, "end": 1, "label": "LOC"}
    assert (
        "the label is PER" in client.get(f"/play/tale/tutorial/{lesson.pk}/", wrong_label).json()["message"]
    )
    assert client.get(f"/play/tale/tutorial/{check.pk}/", wrong_label).status_code == 404
    assert client.get(f"/play/tale/tutorial/{lesson.pk}/", {"start": 1, "end": 9}).status_code == 400

    for answer in ({"finished": ""}, {}):
        client.post("/play/tale/tutorial/", answer)
    assert ("data-socket" in client.get("/play/tale/").text, Enrolment.objects.get().finished_tutorial) == (
        True,
        True,
    )
    guest = Guest(task, clock)
    assert (guest.round()["tokens"], guest.play()["type"]) == (["Bo", "came"], "exhausted")


def test_only_a_seated_player_reads_around_a_sentence_or_flags_it(client, admin_client, clock):
    task = store([record("elsewhere", doc="a"), *(record(f"line {n}", doc="b") for n in range(3))])
    task.items.exclude(sentence__number=1).update(claims=5)
    client.get("/play/tale/")
    guest = Guest(task, clock, player=Player.objects.get())
    address = f"/play/tale/rounds/{guest.play()['id']}"

    assert client.get(f"{address}/neighbours/").json() == {
        "before": "line 0 ",
        "sentence": "line 1 ",
        "after": "line 2 ",
    }
    statuses = [
        client.post(f"{address}/flag/", {"reason": reason}).status_code
        for reason in ("x", "language", "tiles")
    ]
    assert (statuses, Flag.objects.get().reason) == ([400, 204, 204], "tiles")
    assert "split the words" in admin_client.get("/console/tasks/tale/adjudicate/").text

    admin_client.get("/play/tale/")
    assert admin_client.get(f"{address}/neighbours/").status_code == 404
    assert admin_client.post(f"{address}/flag/", {"reason": "tiles"}).status_code == 404
