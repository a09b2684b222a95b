"""Workers at a study, without a browser."""

from datetime import timedelta
from decimal import Decimal

from django.contrib.auth.models import AnonymousUser
from django.db.models import F
from django.test import Client

from corpora.crowd.access import Visitor
from corpora.models import Batch
from tests.support.corpus import record, store
from tests.support.table import Clock, Guest

RIGHT, WRONG = "[a fox] ran", "a fox [ran]"


def lines(others=20, checks=4):
    made = [record(f"{RIGHT} far{n}", detectors={"d": RIGHT}) for n in range(others)]
    return made + [
        record(f"{RIGHT} off{n}", gold=True, role="check", detectors={"d": RIGHT}) for n in range(checks)
    ]


def study(platform="prolific", others=20, checks=4, wanted=3, **terms):
    task = store(lines(others, checks), judgements_wanted=wanted, audience="nobody")
    task.check_share = 0
    task.save()
    usual = {"pay": Decimal("0.40"), "bonus": Decimal("0.20"), "budget": 100, "completion_code": "DONE"}
    return task.studies.create(name="Pilot", platform=platform, consent="Agreed?", **usual | terms)


def go_idle():
    Batch.objects.update(active_at=F("active_at") - timedelta(hours=1))


class PaidWorker:
    """A browser that keeps no cookie."""

    def __init__(self, study, person="ann", session=None, **query):
        self.study, self.client = study, Client(enforce_csrf_checks=True)
        ids = {"PROLIFIC_PID": person, "SESSION_ID": session or f"{person}-1"}
        self.page = self.client.get(f"/study/{study.key}/", query or ids)
        self.address = self.page.get("Location")

    @property
    def batch(self):
        return Batch.objects.get(token=self.address.split("/")[2])

    def open(self):
        return self.client.get(self.address, follow=True)

    def agree(self):
        return self.client.post(self.address, {"agree": ""})

    def sit(self):
        guest = Guest(self.study.task, Clock(), player=self.batch.player)
        guest.visit.visitor = Visitor(AnonymousUser(), batch=self.batch)
        return guest

    def work(self, notation=RIGHT):
        """Consent, and answer all that is dealt. Returns the rounds' last views."""
        self.agree()
        guest, views = self.sit(), []
        while guest.play()["type"] == "round":
            views.append(guest.finish(notation))
        return views
