"""Someone who was invited to a task's workbench, without a browser."""

import json

from django.contrib.auth.models import User
from django.test import Client

from corpora.crowd import colleagues
from tests.support.corpus import marks


class Annotator:
    def __init__(self, task, name):
        self.user, self.client, self.start = (
            User.objects.create_user(name),
            Client(),
            f"/annotate/{task.slug}/",
        )
        self.client.force_login(self.user)
        self.client.post(f"{self.start}join/{colleagues.change_settings(task).key}/")

    @property
    def pseudonym(self):
        return User.objects.get(pk=self.user.pk).player.pseudonym

    def page(self, address=""):
        """The data of the document that the workbench opens, with its `name`. `None` if it opens none."""
        context = self.client.get(self.start + address, follow=True).context
        return context["work"] | {"name": context["document"].name} if "work" in context else None

    def send(self, row, notation="", action="save", expect=(200,), **fields):
        given = {"user": self.user.pk, "action": action, "spans": json.dumps(marks(notation))}
        given |= {"suggestion": (row.get("suggestion") or {}).get("signed", ""), "milliseconds": 4000}
        answer = self.client.post(f"{self.start}sentences/{row['id']}/", given | fields)
        assert answer.status_code in expect, answer.text
        return answer.json() if answer.content else None

    def refusal(self, row, notation="", action="save", **fields):
        return self.send(row, notation, action, expect=(409,), **fields)["problem"]

    def finish_document(self, notation=""):
        """Returns its name, or `None` if there is no more work."""
        page = self.page()
        for row in page["rows"] if page else ():
            if row["state"] == "open":
                self.send(row, notation)
        return page and page["name"]
