import threading

import pytest
from django.db import OperationalError

from corpora.models import Corpus
from game.sockets.threads import SharedCommits


def storing(name, then=None):
    def work(now):
        Corpus.objects.create(name=name)
        if then:
            raise then
        return name

    return work


def stored():
    return sorted(Corpus.objects.values_list("name", flat=True))


@pytest.mark.django_db(transaction=True)
def test_nobody_hears_of_work_before_its_commit_and_a_refusal_undoes_only_its_own(monkeypatch):
    monkeypatch.setattr("game.sockets.threads._LONGEST_BATCH_SECONDS", 60)
    commits = SharedCommits()

    def together(*works):
        """All in one transaction, which the last holds open for a moment."""
        queued, reached, may_commit = threading.Event(), threading.Event(), threading.Event()
        commits.submit(lambda now: queued.wait(30))
        futures = [commits.submit(work) for work in works[:-1]]
        futures.append(commits.submit(lambda now: (reached.set(), may_commit.wait(30), works[-1](now))[-1]))
        queued.set()
        assert reached.wait(30)
        assert not any(future.done() for future in futures)
        may_commit.set()
        return [future.exception(30) or future.result() for future in futures]

    refusal, full_disk = ValueError(), OperationalError()
    assert together(storing("a"), storing("b", then=refusal), storing("c")) == ["a", refusal, "c"]
    assert stored() == ["a", "c"]
    assert together(storing("d"), storing("e", then=full_disk)) == [full_disk, full_disk]
    assert stored() == ["a", "c"]
