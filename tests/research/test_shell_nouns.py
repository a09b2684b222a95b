import csv
import io
import json
import random
from collections import Counter
from zipfile import ZipFile

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from aggregation.agreement import alpha
from corpora import managing
from corpora.crowd import trust
from corpora.importing import TaskOptions, import_files
from corpora.models import Item, Job, Judgement, Player, Silver, Task
from corpora.results import reports, runs, snapshots
from shellnouns import answers, questions, rating, searching
from shellnouns.models import Rating, Sampled, Scheme
from shellnouns.ranker import reading
from spans import InputError, formats
from tests.support.consistency import check_counts, let_workers_finish
from tests.support.corpus import work, write_lines, written
from tests.support.shell_nouns import Annotator, demo_task, only, vote

pytestmark = pytest.mark.django_db(transaction=True)

CONSOLE = "/console/tasks/nouns"
QUESTION = "whether an island with a bridge is still an island"


def reasons(task):
    return Counter(task.anaphors.values_list("dropped", flat=True))


@pytest.fixture
def answered():
    """One anaphor through both stages."""
    task = demo_task()
    only(task, "Her teacher could not")
    vote(task, -1, -1, -1, 0)
    vote(task, (4, 14), (4, 14), (4, 15), (5, 14))
    return Task.objects.get()


@pytest.fixture
def settled():
    """Every anaphor, by one careful annotator."""
    task = demo_task(judgements_wanted=1, check_share=0)
    for _ in range(2):
        Annotator().answer_all()
        runs.aggregate(task)
    return Task.objects.get()


def test_raw_text_is_searched_and_a_reprint_is_dropped(tmp_path, english_model):
    story = "The council met on Monday. It voted to close the pool. Swimmers hate this decision.\n"
    (tmp_path / "a.txt").write_text(story + "Read more in this issue of the magazine.")
    (tmp_path / "b.txt").write_text("From our sister paper.\n\n" + story)
    task = import_files([formats.Source(tmp_path)], TaskOptions("nouns", kind="shell-nouns")).task
    work()
    assert reasons(task) == {"": 1, "not-abstract": 1, "duplicate": 1}
    assert (task.judgements_wanted, Item.objects.count(), Task.objects.get().judgements_remaining) == (
        8,
        1,
        8,
    )


def test_an_owners_review_outlasts_a_new_search_and_no_answer_is_lost(admin_client):
    task = demo_task(check_share=0)
    Annotator().answer_all()
    judged, edition = Judgement.objects.count(), task.anaphors.get(dropped="not-abstract")
    assert "not the abstract sense" in admin_client.get(f"{CONSOLE}/anaphors/?show=dropped").text
    admin_client.post(f"{CONSOLE}/anaphors/", {"keep": edition.pk})
    before = Task.objects.get().sentences_in_play

    def search(nouns, determiners="this"):
        page = admin_client.post(
            f"{CONSOLE}/method/", {"search": "", "nouns": nouns, "determiners": determiners}
        )
        work()
        return page

    assert "Line 2 is not a noun" in search("fact factual\nidea").text
    usual = admin_client.get(f"{CONSOLE}/method/").context["form"]["nouns"].value()
    search("Fact, factual\nsurprise mental", "this a")
    assert (reasons(task)["unlisted"], task.anaphors.filter(noun="surprise").count()) == (5, 1)
    assert task.anaphors.get(pk=edition.pk).dropped == ""
    search(usual)
    assert (Task.objects.get().sentences_in_play, Judgement.objects.count()) == (before, judged)


def test_gold_is_given_on_a_page_or_in_a_file(admin_client, answered):
    anaphor = answered.anaphors.get(dropped="")
    page, gold = f"{CONSOLE}/anaphors/{anaphor.pk}/", {"choice": -2, "start": 0, "end": 4, "role": "check"}
    assert "Tap the first tile" in admin_client.post(page, gold | {"end": 99}).text
    admin_client.post(page, gold)
    assert [item.gold[0][2] or item.gold[0][:2] for item in Item.objects.checks().order_by("pk")] == [
        "-2",
        [0, 4],
    ]
    assert Task.objects.get().sentences_in_play == 0

    def add(data):
        form = {"add": "", "role": "tutorial", "cases": SimpleUploadedFile("mine.jsonl", data)}
        return admin_client.post(f"{CONSOLE}/method/", form)

    assert "mine.jsonl, line 1" in add(b'{"sentences": [["a"]]}').text
    exported = written(answered, "jsonl")
    unsettled = json.dumps(json.loads(exported) | {"antecedent": None}).encode() + b"\n"
    assert "no anaphor has an antecedent yet" in add(unsettled).text
    assert "no antecedent yet, so it is left out" in admin_client.get(add(unsettled + exported).url).text
    work()
    assert answered.anaphors.filter(dropped="", role="tutorial").get().gold == [-2, 0, 4]


@pytest.mark.parametrize(
    ("line", "options", "cause"),
    [
        ({"anaphors": [{"span": [0, 9], "antecedent": [-1, 0, 1]}]}, {}, "line 1: a span"),
        ({"anaphors": [{"span": [0, 2]}]}, {}, "line 1: each of"),
        ({"anaphors": [{"span": [0, 2], "antecedent": [0, 0, 1], "role": []}]}, {}, "line 1: a role"),
        ({}, {"language": "fr"}, "is in English"),
    ],
)
def test_bad_input_stores_nothing(tmp_path, line, options, cause):
    file = write_lines(tmp_path / "a.jsonl", [{"tokens": ["this", "fact"]} | line])
    with pytest.raises(InputError, match=cause):
        import_files([formats.Source(file)], TaskOptions("nouns", kind="shell-nouns", **options))
    assert not Task.objects.exists()


def test_the_report_has_the_papers_tables(admin_client, answered):
    data = reports.compute(answered, "dashboard").data
    for table in data["confidence"]:
        assert table["nouns"] == [["question", "linguistic"], ["all", ""]]
        assert ([shares[0] for _, shares in table["bands"]], table["average"]) == (
            [0, 0, 100, 0, 0],
            [0.75] * 2,
        )
    assert [name for name, count in data["distances"] if count] == ["-1"]
    rows = {row["name"].split(", ")[1]: row for row in data["alphas"][1:]}
    # One voter left out one word of ten. The full stop that another took in does not count.
    assert [rows[name]["observed"] for name in ("nominal", "Jaccard", "Dice")] == pytest.approx(
        [0.5, 0.05, 1 / 38]
    )
    assert rows["unitizing"]["observed"] == pytest.approx(2 * 3 / (4 * 3 * 15**2))
    assert data["alphas"][0]["expected"] == alpha([[-1, -1, -1, 0]]).expected
    assert data["gold"] == {"known": 1, "right": 1}
    assert "Krippendorff" in admin_client.get(f"{CONSOLE}/").text
    assert "100%" in admin_client.get(f"{CONSOLE}/annotators/").text


def test_the_sample_is_even_over_nouns_and_confidence(settled):
    reason = Silver.objects.filter(item__question__stage=2, item__question__anaphor__noun="question")
    for silver, confidence in zip(reason, (0.55, 0.9), strict=False):
        Silver.objects.filter(pk=silver.pk).update(doubt=1 - confidence)
    assert rating.draw(settled, settled.published_run_id, 1, random.Random(0)) == 6
    assert rating.draw(settled, settled.published_run_id, 1, random.Random(0)) == 0
    rating.draw(settled, settled.published_run_id, 2, random.Random(0))
    drawn = Sampled.objects.filter(anaphor__noun="question")
    assert sorted(answers.band_of(each.confidence) for each in drawn) == [1, 3]
    assert not Sampled.objects.exclude(anaphor__role="evaluation").exists()


def test_judges_rate_blind_and_the_exports_hold_everything(admin_client, answered, tmp_path):
    admin_client.post(f"{CONSOLE}/rating/", {"each_noun": 50})
    for name in ("A", "=B"):
        admin_client.post(f"{CONSOLE}/rating/", {"name": name})
    first, second = (f"/rate/?pass={judge.token}" for judge in answered.judges.order_by("pk"))
    judge, which = Client(), {"sampled": Sampled.objects.get().pk}
    judge.post(first, which | {"grade": "not-at-all", "choice": "none"})
    judge.post(first, {"undo": Rating.objects.get().pk})
    judge.post(first, which | {"grade": "perfectly"})
    assert not any(word in judge.get(second).text for word in ("0.75", "onfiden", "crowd", "checked"))
    assert judge.post(second, which | {"grade": "reasonably"}).status_code == 400
    judge.post(second, which | {"grade": "reasonably", "choice": -1, "start": 5, "end": 14})
    assert ("rated all 1" in judge.get(second).text, judge.get("/rate/?pass=").status_code) == (True, 404)
    assert "1 of 1 (100%)" in admin_client.get(f"{CONSOLE}/rating/").text

    record = json.loads(written(answered, "jsonl"))
    assert (record["text"]["antecedent"], record["antecedent"], record["source"]) == (
        QUESTION,
        [3, 4, 14],
        "crowd",
    )
    assert [vote["answer"] for vote in record["stages"]["sentence"]["votes"]] == [-1, -1, -1, 0]
    assert [(each["grade"], each["antecedent"]) for each in record["ratings"]] == [
        ("perfectly", None),
        ("reasonably", [3, 5, 14]),
    ]
    assert json.loads(written(answered, "jsonl", threshold=0.8))["antecedent"] is None

    (row,) = csv.DictReader(io.StringIO(written(answered, "csv").decode()))
    assert (row["words_confidence"], len(json.loads(row["words_votes"]))) == ("0.75", 4)
    ZipFile(io.BytesIO(written(answered, "brat"))).extractall(tmp_path)
    text = (tmp_path / "the-ferry.txt").read_text()
    assert text[int(row["antecedent_start"]) : int(row["antecedent_end"])] == QUESTION
    read_back = [
        (s.text_of(span), span.label) for s in formats.read(tmp_path / "the-ferry.ann") for span in s.gold
    ]
    assert read_back == [(QUESTION, "Antecedent"), ("this question", "Anaphor")]
    assert "R1\tRefersTo Arg1:T1 Arg2:T2" in (tmp_path / "the-ferry.ann").read_text()
    with pytest.raises(InputError, match="jsonl, csv, brat"):
        written(answered, "conllu")


def test_a_snapshot_has_its_own_datasheet(admin_client, answered):
    page = admin_client.post(f"{CONSOLE}/publish/", {"format": "csv", "snapshot": "", "licence": "CC0"}).url
    work()
    archive = ZipFile(snapshots.file_of(answered.snapshots.get()))
    assert (
        QUESTION in archive.read("nouns.csv").decode(),
        b"Stage two, Dice" in archive.read("DATASHEET.md"),
    ) == (True, True)
    assert "1 settled antecedents" in admin_client.get(page).text


def test_the_ranker_is_trained_again_on_settled_answers_and_never_on_gold(admin_client, settled):
    admin_client.post(f"{CONSOLE}/method/", {"train": ""})
    work()
    scheme = Scheme.objects.get()
    unknown = settled.anaphors.filter(dropped="", gold__isnull=True).count()
    assert (scheme.training["settled"], scheme.training["gold"]) == (
        unknown,
        settled.anaphors.filter(gold__isnull=False).count(),
    )
    assert (bool(scheme.ranker_folder), set(Job.objects.values_list("state", flat=True))) == (True, {"done"})
    assert "Trained here" in admin_client.get(f"{CONSOLE}/method/").text


def test_a_researcher_reads_these_pages_but_changes_nothing_and_gets_no_judges_link(answered, client):
    client.force_login(
        answered.members.create(user=User.objects.create_user("reader"), role="researcher").user
    )
    token = answered.judges.create(name="A").token
    for page in ("anaphors/", f"anaphors/{answered.anaphors.earliest('pk').pk}/", "method/", "rating/"):
        shown = client.get(f"{CONSOLE}/{page}")
        assert (shown.status_code, token in shown.text, client.post(f"{CONSOLE}/{page}").status_code) == (
            200,
            False,
            403,
        )


@pytest.mark.parametrize(
    "change",
    [
        lambda task: trust.exclude(task, Player.objects.earliest("pk")),
        lambda task: managing.change_settings(task, judgements_wanted=5),
    ],
)
def test_the_votes_of_a_closed_stage_two_stay_in_the_export(answered, change):
    before = json.loads(written(answered, "jsonl"))["stages"]["words"]
    change(answered)
    let_workers_finish()
    check_counts(answered)
    after = json.loads(written(answered, "jsonl"))
    assert (after["stages"]["words"]["votes"], after["stages"]["words"]["closed"]) == (before["votes"], True)
    assert (len(before["votes"]), after["antecedent"]) == (4, None)


def test_and_so_do_those_on_a_sentence_that_no_longer_wins(answered):
    for player in Player.objects.order_by("pk")[:2]:
        trust.exclude(answered, player)
    runs.aggregate(answered)
    vote(answered, 0, 0)
    vote(answered, (0, 2))
    words = json.loads(written(answered, "jsonl"))["stages"]["words"]
    assert (len(words["votes"]), [len(each["votes"]) for each in words["earlier"]]) == (1, [4])
    (row,) = csv.DictReader(io.StringIO(written(answered, "csv").decode()))
    assert len(json.loads(row["words_votes"])) == 5


def test_a_dropped_anaphor_leaves_the_judges_matrix_until_it_is_kept_again(answered):
    rating.draw(answered, answered.published_run_id, 1, random.Random(0))
    sampled = Sampled.objects.get()
    for name in "AB":
        rating.rate(answered.judges.create(name=name), sampled, "perfectly", None)
    late, seen = answered.judges.create(name="C"), []
    for reason in ("by-owner", ""):
        questions.revise(answered, sampled.anaphor, dropped=reason)
        seen.append(
            (
                len(rating.comparisons(answered)),
                len(written(answered, "jsonl").splitlines()),
                rating.next_for(late),
            )
        )
    assert seen == [(0, 0, None), (1, 1, sampled)]


def test_a_judge_cannot_rate_in_an_archived_task(answered, client):
    rating.draw(answered, answered.published_run_id, 1, random.Random(0))
    managing.set_state(answered, "archived")
    address = f"/rate/?pass={answered.judges.create(name='A').token}"
    answer = client.post(address, {"sampled": Sampled.objects.get().pk, "grade": "perfectly"})
    assert (answer.status_code, Rating.objects.count()) == (403, 0)


def test_a_players_own_data_has_their_practice_answers():
    demo_task()
    person = Annotator()
    person.answer(choice="combination")
    (question,) = person.client.get("/accounts/me/data.json").json()["questions"]
    assert (question["task"], question["practice_answer"][2]) == ("nouns", "combination")


def test_a_failed_download_is_shown_and_each_search_tries_again(admin_client, monkeypatch, english_model):
    attempts = []

    def fetch():
        attempts.append(1)
        raise OSError("no network")

    monkeypatch.setattr("shellnouns.ranker.roberta.fetch", fetch)
    monkeypatch.setattr(reading, "PRETRAINED", reading.Pretrained())
    monkeypatch.delenv(reading.SWITCH)
    task = demo_task()
    attempts.clear()
    for _ in range(2):
        searching.change_scheme(task, uses_reader=True)
        work()
    assert (
        len(attempts),
        "could not be loaded (no network)" in admin_client.get(f"{CONSOLE}/method/").text,
    ) == (2, True)
