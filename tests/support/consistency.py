"""Recompute everything that is derived from the stored facts, and compare it with what the site has kept."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import timedelta
from io import BytesIO

import pytest
from django.utils import timezone

import aggregation
from aggregation import adaptive
from aggregation.span_model.sampling import sample
from corpora.crowd import haste, suspects
from corpora.models import Assignment, Job, Judgement, Replacement, Report, Task
from corpora.results import changes, reports, runs, updates
from game import rules
from game.models import Move, Standing
from game.scores import leaderboard, settling
from game.scores.consensus import Voter, consensus
from spans import Parse, Sentence
from spans.overlap import Overlap
from spans.sentence import Suggestion
from spans.span import in_order, scored_to_rows, spans_from_rows
from tests.support.corpus import work


def let_workers_finish():
    """Do only the work that was recorded, as beat and the workers would, until none is left."""
    for _ in range(10):
        suspects.queue_due(timezone.now() + timedelta(days=1))
        updates.apply_due()
        runs.queue_due(timezone.now() + timedelta(days=1))
        if not Job.objects.filter(state="queued").exists():
            settling.settle_due()
            assert list(Job.objects.exclude(state="done").values_list("kind", "error")) == []
            return
        work()
    raise AssertionError("the jobs never end")


def marks_of(task, rows):
    """Stored spans under their labels' present names."""
    return in_order(s._replace(label=task.former_labels.get(s.label, s.label)) for s in spans_from_rows(rows))


def scores_of(task, rows):
    return {marks_of(task, [row])[0]: row[3] for row in sorted(rows, key=lambda row: row[3])}


def known_answer(task, item):
    rows = item.decision.spans if item.decision else item.gold
    return (
        None if rows is None else in_order(s if task.labels else s.unlabelled() for s in marks_of(task, rows))
    )


def is_current(item):
    return item.sentence.state == "current"


def is_check(item):
    return is_current(item) and item.role == "check" and item.gold is not None


def first_version(judgement):
    return judgement.original_id or judgement.pk


def is_in_play(item):
    is_adjudicated = item.decision_id or (item.role == "adjudicated" and item.gold is not None)
    return is_current(item) and not (
        item.retired or item.role == "tutorial" or is_check(item) or is_adjudicated
    )


def check_counts(task):
    """These must be right after every transaction, without any worker."""
    task = Task.objects.get(pk=task.pk)
    judgements = Judgement.objects.filter(item__task=task)
    items = list(task.items.select_related("sentence").order_by("position", "pk"))
    judged, counted, leased = (
        Counter(rows.values_list("item", flat=True))
        for rows in (
            judgements,
            judgements.filter(left_out=False, suspect=None),
            Assignment.objects.filter(item__task=task),
        )
    )
    for item in items:
        assert (item.judged, item.counted) == (judged[item.pk], counted[item.pk])
        assert item.claims == counted[item.pk] + leased[item.pk]
        assert (item.status == "in-play", item.is_check) == (
            is_in_play(item),
            is_check(item) and not item.retired,
        )
        assert item.status not in item.GONE if is_current(item) else item.status == item.sentence.state
        assert item.pk <= task.last_live_item
        assert task.is_adaptive or not item.confident
        assert (
            item.priority > 0
            or item.confident
            or item.counted >= task.judgements_wanted
            or not is_in_play(item)
        )
    vouched_for = {
        each.player_id
        for each in task.trusts.select_related("ruling")
        if each.is_expert or (each.ruling and not each.ruling.excludes)
    }
    for each in judgements.values("player", "hasty", "discounted", "suspect"):
        allowed = {each["discounted"], *["fast"] * bool(each["hasty"])}
        assert each["suspect"] in ({None} if each["player"] in vouched_for else allowed)
    assert not judgements.filter(
        left_out=True, player__in=task.trusts.filter(is_expert=True).values("player")
    )
    wanted, in_play = task.judgements_wanted, list(filter(is_in_play, items))
    current = list(filter(is_current, items))
    assert (task.sentences_in_play, task.judgements_stored) == (len(in_play), sum(i.judged for i in current))
    assert task.judgements_collected == sum(
        wanted if i.confident else min(i.counted, wanted) for i in in_play
    )


def check_corpus(task):
    """Corpus order follows each document's numbers, and every stored span lies within its sentence."""
    numbers = defaultdict(list)
    for item in task.items.select_related("sentence", "decision").order_by("position", "pk"):
        if is_current(item):
            numbers[item.sentence.document_id].append(item.sentence.number)
        layers = [item.gold, item.decision and item.decision.spans]
        layers += [each.spans for each in (*item.judgements.all(), *item.detections.all())]
        layers += [each.suggestion[1] for each in item.judgements.all() if each.suggestion]
        assert all(0 <= row[0] < row[1] <= len(item.sentence.tokens) for rows in layers for row in rows or ())
    assert all(each == sorted(set(each)) for each in numbers.values())


def check_everything(task):
    """For a span task whose workers have finished."""
    check_counts(task)
    task = Task.objects.get(pk=task.pk)
    check_corpus(task)
    check_trust(task)
    check_haste(task)
    check_detectors(task)
    check_scores(task, check_silver_and_priorities(task))
    check_reports(task)


def withdrawn_from(task, item_id, player):
    """How many marks the player took back. A replaced sentence passes that to its first successor."""
    judgement = Judgement.objects.filter(item=item_id, player=player).first()
    if judgement and judgement.original_id:
        sources = (each for each in Replacement.objects.filter(task=task) if each.new[0] == item_id)
        return sum(withdrawn_from(task, pk, player) for each in sources for pk in each.old)
    moves = Move.objects.filter(seat__item=item_id, seat__player=player, action="withdraw")
    taken_back = set(marks_of(task, moves.values_list("start", "end", "label")))
    return len(taken_back - set(marks_of(task, judgement.spans))) if judgement else 0


def check_trust(task):
    unpaid = {pk for batch in task.batches.filter(state="abandoned") for pk in batch.judgement_ids}
    for record in task.trusts.all():
        right, possible, answers = 0, 0, set()
        for judgement in Judgement.objects.filter(checkanswer__trust=record, item__status="check"):
            marks, known = marks_of(task, judgement.spans), known_answer(task, judgement.item)
            right += 2 * len(set(marks) & set(known))
            possible += len(marks) + withdrawn_from(task, judgement.item_id, record.player) + len(known)
            answers.add(first_version(judgement))
        checks = len(answers)  # The halves of a split check were answered as one.
        assert (record.right, record.possible, record.checks) == (right, possible, checks)
        is_failing = (
            checks >= 5 and possible >= 10 and right / possible < task.trust_bar and not record.is_expert
        )
        assert is_failing == record.lapsed_on_score or (
            record.state == "stopped" and not record.lapsed_on_score
        )
        for judgement in Judgement.objects.filter(item__task=task, player=record.player):
            first = first_version(judgement)
            assert judgement.left_out == (
                record.state != "trusted" or first <= record.fresh_after or first in unpaid
            )


def check_haste(task):
    counting = Judgement.objects.filter(item__task=task, item__sentence__state="current", left_out=False)
    assert set(counting.filter(suspect="fast").values_list("pk", flat=True)) == haste.too_fast(task)
    done = Move.objects.filter(seat__task=task, action="done").values_list("seat__item", "seat__player", "at")
    seconds = {(item, player): at for item, player, at in done}
    for each in counting.filter(original_id=None).exclude(hasty=None).select_related("item__sentence"):
        least = 0.3 + 0.05 * len(each.item.sentence.tokens) + 0.2 * len(each.spans)
        assert each.hasty == (seconds[each.item_id, each.player_id] < least)
    assert not counting.exclude(source=None).exclude(hasty=None)


def check_detectors(task):
    """Each detector with output can be given a mode."""
    with_output = task.items.filter(sentence__state="current").values_list("detections__detector", flat=True)
    assert set(with_output) - {None} <= set(task.detectors.values_list("name", flat=True))


def votes_of_detectors(task, item):
    silent = set(task.detectors.exclude(mode="vote", held_back=False).values_list("name", flat=True))
    found = item.detections.filter(votes=True).order_by("pk")
    return {each.detector: scores_of(task, each.spans) for each in found if each.detector not in silent}


def judged_sentences(task):
    """What aggregation must read, by item."""
    sentences, votes = {}, Judgement.objects.filter(left_out=False).values("item")
    for item in task.items.filter(pk__in=votes, sentence__state="current").order_by("position", "pk"):
        sentences[item] = Sentence(
            item.sentence.tokens,
            doc=item.sentence.document.name,
            parse=item.sentence.parse and Parse(**item.sentence.parse),
            role=item.role,
            gold=known_answer(task, item) if is_check(item) else None,
            annotations={
                j.player.pseudonym: marks_of(task, j.spans) for j in item.judgements.filter(left_out=False)
            },
            detectors=votes_of_detectors(task, item),
            assisted={
                j.player.pseudonym: Suggestion(j.suggestion[0], marks_of(task, j.suggestion[1]))
                for j in item.judgements.filter(left_out=False, suggestion__isnull=False)
            },
        )
    return sentences


def check_updated_silver(task):
    """Silver must be what the kept model gives. Returns False if that must wait for a worker."""
    task = Task.objects.get(pk=task.pk)
    if not task.published_run or changes.stale().filter(pk=task.pk).exists():
        return False
    sentences, model = judged_sentences(task), aggregation.SpanModel.load(BytesIO(task.published_run.model))
    check_stored_silver(task, sentences, model.predict(sentences.values()))
    return True


def check_silver_and_priorities(task):
    """Returns each annotator's rates, which a run measures on its sample."""
    sentences = judged_sentences(task)
    experts = [each.player.pseudonym for each in task.trusts.filter(is_expert=True)]
    options = {"overlap": task.overlap, "experts": experts}
    check_stored_silver(task, sentences, aggregation.aggregate(sentences.values(), **options))
    return aggregation.aggregate(sample(sentences.values()), **options).annotators


def check_stored_silver(task, sentences, silver):
    stored = {row.item_id: row for row in task.published_run.silver.all()} if task.published_run else {}
    assert stored.keys() == {item.pk for item in sentences}
    results = zip(sentences.items(), silver.spans, silver.doubt, silver.discounted, strict=True)
    for (item, sentence), spans, doubt, discounted in results:
        read = list(item.judgements.filter(left_out=False).select_related("player"))
        assert {j.player.pseudonym: j.discounted for j in read if j.discounted} == {
            name: suspects.stored_name(group) for name, group in discounted.items()
        }
        assert (stored[item.pk].spans, stored[item.pk].doubt) == (scored_to_rows(spans), doubt)
        if task.is_adaptive:
            counted = {j.player.pseudonym: [] for j in read if j.suspect is None}
            standing = adaptive.Standing.of(replace(sentence, annotations=counted), spans, doubt)
            assert item.confident == adaptive.is_confident(standing, task.confidence)
            needs_more = not item.confident and item.counted < task.judgements_wanted
            lowered = adaptive.priority(standing) * adaptive.AFTER_CLAIM ** (item.claims - item.counted)
            assert item.priority == pytest.approx(lowered * needs_more)
    for item in task.items.filter(claims=0):
        assert (item.priority == item.UNJUDGED, item.confident) == (True, False) or not is_in_play(item)


def check_scores(task, rates):
    board, totals = rules.Board(0, task.labels, Overlap(task.overlap)), defaultdict(Counter)
    for seat in task.seats.exclude(finished_at=None):
        answer = known_answer(task, seat.item)
        if answer is None:
            in_round = {seat.round.replayed_player_id, *seat.round.seats.values_list("player", flat=True)}
            others = [
                j
                for j in seat.item.judgements.filter(left_out=False).order_by("pk")
                if j.player_id not in in_round
            ]
            voters = [Voter(marks_of(task, j.spans), rates.get(j.player.pseudonym)) for j in others]
            found = {} if any(j.suggestion for j in others) else votes_of_detectors(task, seat.item)
            answer = consensus(board, voters, found.get(task.best_detector, next(iter(found.values()), None)))
        expected = seat.points
        if answer is not None and seat.outcome != "skipped":
            expected = rules.points_against(
                board.playable(answer), marks_of(task, seat.marks), seat.withdrawn
            )
        assert seat.settled_points == expected
        is_free_skip = seat.outcome == "skipped" and not seat.points
        if not (seat.round.friendly or seat.round.preview or seat.round.paid or is_free_skip):
            for period in (leaderboard.ALL_TIME, leaderboard.week_of(seat.finished_at)):
                totals[seat.player_id, period].update({"points": expected, seat.outcome: 1})
    columns = ("points", "won", "lost", "draw")
    standings = Standing.objects.filter(task=task).values_list("player", "period", *columns)
    assert set(standings) == {(*key, *(tally[name] for name in columns)) for key, tally in totals.items()}


def check_reports(task, names=(Report.DASHBOARD,)):
    """A page shows the stored report, and asks for a new one only if it believes that to be out of date."""
    for name in names:
        task.reports.update(rests_until=timezone.now())
        reports.latest(task, name, timezone.now())
        work()
        shown, annotators = task.reports.get(kind=name).data, list(task.annotators.order_by("pk").values())
        reports.compute(task, name)
        assert (shown, annotators) == (
            task.reports.get(kind=name).data,
            list(task.annotators.order_by("pk").values()),
        )
