import json
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from zipfile import ZipFile, is_zipfile

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from corpora.models import Assignment, Batch, Judgement, Player, Task
from corpora.results import runs, snapshots
from game.rules import Refusal
from game.scores import leaderboard
from research.models import Submission
from research.studies import payouts, platforms, reservations, signatures
from spans import formats
from tests.support.corpus import work, written
from tests.support.studies import RIGHT, WRONG, PaidWorker, go_idle, study
from tests.support.table import Clock, Guest

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_first_batch_has_a_qualification_and_three_and_a_later_one_five():
    pilot = study()
    first = PaidWorker(pilot)
    assert ("Agreed?" in first.open().text, reservations.committed(pilot)) == (True, 0)
    views = first.work()
    assert [view["tokens"][-1][:3] for view in views] == ["off"] * 3 + ["far"] * 3
    assert "cc=DONE" in first.open().text
    assert not first.client.cookies

    later = PaidWorker(pilot, session="ann-2")
    assert (len(later.work()), later.batch.player) == (5, first.batch.player)
    assert [(s.pay, s.bonus) for s in Submission.objects.order_by("pk")] == [
        (Decimal("0.40"), Decimal("0.20")),
        (Decimal("0.40"), 0),
    ]
    assert leaderboard.top(pilot.task) == []


def test_the_code_comes_only_after_the_last_answer_and_a_closed_tab_resumes():
    pilot = study(qualifying=0, first_size=2)
    worker = PaidWorker(pilot)
    worker.agree()
    guest = worker.sit()
    guest.round(RIGHT)
    round_id = guest.play()["id"]
    again = PaidWorker(pilot)
    assert (again.address, "DONE" in again.open().text) == (worker.address, False)
    assert "DONE" not in again.client.post(again.address, {"decline": "", "agree": ""}, follow=True).text
    guest = again.sit()
    assert guest.play()["id"] == round_id
    guest.finish()
    assert ("DONE" in again.open().text, Judgement.objects.count()) == (True, 2)


def test_a_worker_never_meets_a_person_or_makes_one_wait():
    pilot, clock = study(), Clock()
    Task.objects.update(audience="anyone")
    Guest(pilot.task, clock)
    assert Guest(pilot.task, clock).play()["type"] == "searching"
    assert {view["opponent"]["kind"] for view in PaidWorker(pilot).work()} == {"pipeline"}


def test_failing_the_qualification_screens_out_for_good():
    pilot = study(screened_out_code="OUT")
    worker = PaidWorker(pilot)
    assert (len(worker.work(WRONG)), worker.batch.state) == (3, "screened-out")
    assert "cc=OUT" in worker.open().text
    assert not Judgement.objects.filter(left_out=False).exists()
    assert "no more of this task" in PaidWorker(pilot, session="ann-2").agree().text


def test_skips_are_few_and_none_in_the_qualification():
    worker = PaidWorker(study(qualifying=1))
    worker.agree()
    guest = worker.sit()
    guest.play()
    with pytest.raises(Refusal):
        guest.move("skip")
    guest.finish(RIGHT)
    for _ in range(2):
        guest.play()
        guest.move("skip")
    guest.play()
    with pytest.raises(Refusal):
        guest.move("skip")
    assert (worker.batch.done, Assignment.objects.count()) == (0, 1)


@pytest.mark.parametrize("cause", ["pause", "no work"])
def test_a_batch_that_we_cut_short_is_paid_in_full(cause):
    pilot = study(others=2, qualifying=0)
    worker = PaidWorker(pilot)
    worker.agree()
    worker.sit().round(RIGHT)
    if cause == "pause":
        Task.objects.update(state="paused")
    else:
        worker.work()
    assert ("finished early" in worker.open().text, reservations.committed(pilot)) == (True, Decimal("0.60"))
    assert "no place" in PaidWorker(pilot, session="ann-2").open().text


def test_an_idle_place_goes_to_a_newcomer_and_the_budget_holds():
    pilot = study(budget=Decimal("0.60"), qualifying=0, first_size=1)
    idle, newcomer = PaidWorker(pilot), PaidWorker(pilot, "bo")
    idle.agree()
    guest = idle.sit()
    guest.play()
    assert "are taken" in newcomer.agree().text
    go_idle()
    newcomer.work()
    with pytest.raises(Refusal, match="no longer open"):
        guest.mark(RIGHT)
    assert all(words in idle.open().text for words in ("your place was given up", "are taken"))
    assert (reservations.committed(pilot), Judgement.objects.count()) == (pilot.budget, 1)

    type(pilot).objects.update(budget=2)
    assert "Welcome back" in idle.open().text
    idle.work()
    assert "DONE" in idle.open().text


def test_a_newcomer_takes_one_idle_place_and_work_done_is_paid_even_after_closing():
    pilot = study(budget=Decimal("1.80"), qualifying=0)
    idle = [PaidWorker(pilot, name) for name in ("ann", "bo", "cy")]
    for worker in idle:
        worker.agree()
        worker.sit().round(RIGHT)
    go_idle()
    PaidWorker(pilot, "di").agree()
    assert [worker.batch.state for worker in idle] == ["abandoned", "working", "working"]
    type(pilot).objects.update(budget=9, is_open=False)
    assert "not taking new work" in PaidWorker(pilot, "bo", "bo-2").agree().text
    idle[0].work()
    assert [worker.batch.state for worker in idle] == ["finished", "working", "working"]


def test_a_batch_that_was_cut_short_spares_nobody_the_qualification():
    pilot = study()
    first, later = PaidWorker(pilot), PaidWorker(pilot, session="ann-2")
    first.agree()
    Task.objects.update(state="paused")
    first.open()
    Task.objects.update(state="open")
    assert ([view["glints"] for view in later.work(WRONG)], later.batch.state) == (
        [False] * 3,
        "screened-out",
    )


def test_a_list_does_not_change_with_the_terms():
    pilot = study()
    PaidWorker(pilot).work(WRONG)
    payouts.make(pilot)
    pilot.screened_out_code = "OUT"
    pilot.save()
    PaidWorker(pilot, "bo").work(WRONG)
    payouts.make(pilot)
    assert [payouts.approvals(pilot, number) for number in (1, 2)] == ["ann-1\n", ""]


def test_the_bonus_is_paid_once_however_many_batches_were_opened():
    pilot = study()
    one, two = PaidWorker(pilot), PaidWorker(pilot, session="ann-2")
    one.agree()
    two.work()
    one.work()
    assert reservations.committed(pilot) == Decimal("1.00")


def test_a_preview_and_a_refusal_reserve_nothing():
    pilot = study()
    preview = PaidWorker(pilot, preview="").page
    assert ("A preview" in preview.text, "X-Frame-Options" in preview) == (True, False)
    assert (Player.objects.count(), Batch.objects.count()) == (0, 0)
    worker = PaidWorker(pilot)
    assert "not taken part" in worker.client.post(worker.address, {"decline": ""}).text
    assert (worker.sit().play()["type"], reservations.committed(pilot)) == ("detour", 0)


@pytest.mark.parametrize(
    ("platform", "query", "cause"),
    [
        ("prolific", {"PROLIFIC_PID": "{{%PROLIFIC_PID%}}", "SESSION_ID": "s"}, "still a placeholder"),
        ("prolific", {"PROLIFIC_PID": "ann"}, "no SESSION_ID"),
        ("prolific", {"PROLIFIC_PID": "=1+1", "SESSION_ID": "s"}, "not an id"),
        ("other", {"id": "a\0b"}, "not an id"),
    ],
)
def test_a_bad_link_says_why(platform, query, cause):
    page = PaidWorker(study(platform), **query).page
    assert (page.status_code, cause in page.text, Batch.objects.count()) == (400, True, 0)


def test_a_pass_opens_only_its_own_task_and_a_submission_only_to_its_person(client):
    pilot = study()
    worker = PaidWorker(pilot)
    worker.agree()
    assert PaidWorker(pilot, "bo", "ann-1").page.status_code == 400
    other = Task.objects.create(slug="other", corpus=pilot.task.corpus, state="open")
    asked = [("tale", worker.batch.token), ("tale", "guess"), (other.slug, worker.batch.token)]
    pages = [client.get(f"/play/{slug}/", {"pass": token}) for slug, token in asked]
    assert [(page.status_code, "X-Frame-Options" in page) for page in pages] == [
        (200, False),
        *[(404, True)] * 2,
    ]
    assert worker.client.post("/play/other/tutorial/").status_code == 403  # Without a pass, CSRF still holds.


def test_a_platform_can_name_the_country():
    pilot = study("other", id_parameter="who", return_url="https://lab.example/?who={id}&c={code}")
    Task.objects.update(countries=["GB"])
    assert PaidWorker(pilot, who="a", country="fr").page.status_code == 403
    worker = PaidWorker(pilot, who="a@b", country="gb")
    worker.work()
    assert "https://lab.example/?who=a%40b&amp;c=DONE" in worker.open().text


def test_the_link_has_prolifics_placeholders():
    pilot = study()
    assert platforms.link(pilot, "https://a/s/").startswith("https://a/s/?PROLIFIC_PID={{%PROLIFIC_PID%}}&")


def test_each_batch_is_on_one_pair_of_lists_whatever_its_score(admin_client):
    pilot = study(qualifying=0, fee_percent=33)
    page = f"/console/tasks/tale/studies/{pilot.pk}/"
    PaidWorker(pilot, "ann").work(RIGHT)
    PaidWorker(pilot, "bo").work(WRONG)
    PaidWorker(pilot, "cy").agree()
    admin_client.post(page, {"lists": ""})
    PaidWorker(pilot, "ann", "ann-2").work()
    shown = admin_client.post(page, {"lists": ""}, follow=True).context
    assert (shown["finished"], shown["spent"], shown["reserved"]) == (3, Decimal("2.14"), Decimal("0.80"))
    assert shown["hourly_pay"] > 0
    names = ("approvals-1", "bonuses-1", "approvals-2", "bonuses-2")
    assert [admin_client.get(f"{page}{name}.csv").text for name in names] == [
        *("ann-1\nbo-1\n", "ann,0.20\nbo,0.20\n"),
        *("ann-2\n", ""),
    ]
    form = admin_client.get(f"{page}terms/").context["form"]
    terms = {field.name: field.value() for field in form}
    assert "2.94 is already spent" in admin_client.post(f"{page}terms/", terms | {"budget": 2}).text


def test_no_export_holds_a_platforms_id(admin_client):
    pilot = study()
    PaidWorker(pilot, "Zq9ann").work()
    runs.aggregate(pilot.task)
    admin_client.post("/console/tasks/tale/publish/", {"format": "jsonl", "snapshot": "", "licence": "CC0"})
    work()
    files = [snapshots.file_of(pilot.task.snapshots.get()).read_bytes()]
    files += [admin_client.get("/api/tasks/tale/judgements").content]
    for name in formats.WRITABLE:
        files.append(written(pilot.task, name))
    for data in list(files):
        if is_zipfile(BytesIO(data)):
            files += map(ZipFile(BytesIO(data)).read, ZipFile(BytesIO(data)).namelist())
    pseudonym = Player.objects.get().pseudonym.encode()
    assert (any(pseudonym in data for data in files), any(b"Zq9" in data for data in files)) == (True, False)


@pytest.fixture
def prolific_key(monkeypatch):
    """A stand-in for Prolific's key server."""
    key = rsa.generate_private_key(65537, 2048)
    public = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "k", "use": "sig"}

    class Keys(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": [public]}).encode())

    with HTTPServer(("127.0.0.1", 0), Keys) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(signatures, "KEYS", jwt.PyJWKClient(f"http://127.0.0.1:{server.server_port}/"))
        yield key
        server.shutdown()


def test_a_signed_link_is_checked_once(prolific_key):
    pilot = study(needs_signature=True)
    claims = {"iss": signatures.ISSUER, "aud": f"http://testserver/study/{pilot.key}/", "sub": "s1"}
    claims |= {"exp": time.time() + 120, "prolific": {"PROLIFIC_PID": "ann"}}

    def status(key=prolific_key, **changes):
        token = jwt.encode(claims | changes, key, "RS256", {"kid": "k"})
        return PaidWorker(pilot, PROLIFIC_PID="ann", SESSION_ID="s1", prolific_token=token).page.status_code

    wrong = [{"exp": 5}, {"sub": "s2"}, {"iss": "x"}, {"prolific": {"PROLIFIC_PID": "bo"}}]
    wrong += [{"aud": "http://testserver/study/other/"}, {"key": rsa.generate_private_key(65537, 2048)}]
    assert {status(**change) for change in wrong} == {PaidWorker(pilot).page.status_code} == {400}
    assert (status(), status(exp=5)) == (302, 302)
