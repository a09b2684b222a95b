"""Linking tasks in bracket notation, and people who play them through their pages."""

import json
from unittest.mock import patch

from django.test import Client

from corpora import jobs
from corpora.importing import TaskOptions
from corpora.models import Task
from linking import notation, origins
from linking.answers import Mention, from_rows

FOX = (
    "[A fox]1 found [a lantern]2 .",
    "[She]1 carried [it]2 to [a badger]3 .",
    "[He]3 thanked [her]1 .",
)
FILLER = " ".join(["la"] * 140) + " ."
# Three passages. The fox is missing from the second.
LONG = (
    *FOX,
    FILLER,
    "[The badger]3 lit [the lantern]2 .",
    FILLER,
    "[The fox]1 saw [it]2 , and [she]1 ran .",
    FILLER,
)


def sentences(lines, doc="fox", role="evaluation"):
    return [notation.sentence(line, doc, number, role) for number, line in enumerate(lines)]


def without_heartbeat():
    """It has its own connection, which cannot see a job inside the test's transaction."""
    return patch.object(jobs.running, "HEARTBEAT_SECONDS", 3600)


def linking_task(*documents, slug="chains", language="xx", **settings):
    """In a language without a linker, so that every mention but a document's first is asked about."""
    given = [each for document in documents or [sentences(FOX)] for each in document]
    with without_heartbeat():
        task = origins.import_sentences(given, TaskOptions(slug, language=language, kind="linking")).task
    Task.objects.filter(pk=task.pk).update(**{"check_share": 0} | settings)
    task.refresh_from_db()
    return task


def rightly(played):
    gold = from_rows(played.item.gold)
    return {str(mention): str(gold[mention]) for mention in played.questions}


def all_new(played):
    return {str(mention): "new" for mention in played.questions}


def by_words(replies):
    """A way to answer, from each phrase's words to its antecedent's. Any other phrase is new."""

    def choose(played):
        passages = played.item.sentence.document.passages.order_by("number")
        ids = {words: str(mention) for each in passages for mention, words in each.words.items()}
        named = {mention: replies.get(played.words[mention], "new") for mention in played.questions}
        return {str(mention): ids.get(reply, reply) for mention, reply in named.items()}

    return choose


def chains_in(lines, field="entity_ids"):
    """An export's chains, as words."""
    chains = {}
    for line in lines:
        for start, end, entity in line.get(field, ()):
            chains.setdefault((line["doc"], entity), []).append(" ".join(line["tokens"][start:end]))
    return list(chains.values())


class Linker:
    def __init__(self, slug="chains", query="", client=None):
        self.client, self.slug, self.query = client or Client(), slug, query
        self.client.post(f"/link/{slug}/tutorial/{query}{'&' if query else '?'}step=99")

    def look(self):
        self.page = self.client.get(f"/play/{self.slug}/{self.query}", follow=True)
        self.round = self.page.context.get("round")
        return self.round

    def reply(self, replies):
        return self.client.post(self.page.context["replying"], {"answer": json.dumps(replies)}).json()

    def done(self, replies=None):
        return self.client.post(
            self.page.context["ending"], {"answer": json.dumps(replies or {})}, follow=True
        )

    def play(self, choose=rightly):
        return self.done(choose(self.look()))

    def play_all(self, choose=rightly):
        while self.look() and self.round.votes:
            self.play(choose)
        return self

    def id_of(self, words):
        return next(str(mention) for mention, text in self.round.words.items() if text == words)


def mention(text):
    return Mention.parse(text)
