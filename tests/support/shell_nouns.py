"""A shell-noun task on the demo's articles, and people who answer through its pages."""

from django.test import Client

from corpora import jobs
from corpora.importing import TaskOptions, import_files
from corpora.jobs.running import perform
from corpora.models import Job, Task
from corpora.results import runs
from shellnouns import demo, questions
from spans.formats import Source

PAGE = "/answer/nouns/"


def demo_task(**settings):
    import_files([Source(demo.FILE)], TaskOptions("nouns", kind="shell-nouns"))
    # Not through `work`, whose heartbeat would wait for a test's own transaction.
    perform(Job.objects.get(), jobs.no_progress)
    Job.objects.update(state="done")
    Task.objects.update(**{"judgements_wanted": 4} | settings)
    return Task.objects.get()


def only(task, words):
    """Drop every anaphor but the one in the sentence with these words."""
    for other in task.anaphors.exclude(sentence__text__contains=words):
        questions.revise(task, other, dropped="by-owner")
    return task.anaphors.get(dropped="")


def rightly(question):
    """The gold if there is any, and else the previous sentence or the best candidate."""
    gold = question.anaphor.gold
    if question.stage == 1:
        return {"choice": gold[0] if gold else -1}
    start, end = gold[1:] if gold else question.options[0]
    return {"choice": "own", "start": start, "end": end}


def always_previous(question):
    return {"choice": -1} if question.stage == 1 else rightly(question)


class Annotator:
    def __init__(self, query=""):
        self.client, self.address, self.asked = Client(), PAGE + query, []

    def look(self):
        self.page = self.client.get(self.address, follow=True)
        return self.page.context.get("question")

    def answer(self, choose=rightly, **fields):
        question = self.look()
        self.asked.append(question)
        return self.client.post(
            self.address, {"number": self.page.context["turn"].number} | (fields or choose(question))
        )

    def answer_all(self, choose=rightly):
        while self.look():
            self.answer(choose)
        return self


def vote(task, *choices):
    """One new annotator for each, and then a run."""
    for choice in choices:
        fields = (
            {"choice": "own", "start": choice[0], "end": choice[1]}
            if type(choice) is tuple
            else {"choice": choice}
        )
        assert Annotator().answer(**fields).status_code == 302
    runs.aggregate(task)
