"""Who is to be paid. A submission goes on one numbered pair of lists, so that nobody is paid twice."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from django.db import transaction
from django.db.models import Count, Max, Q, QuerySet, Sum

from corpora.models import Batch
from research.models import Study, Submission

_BONUS_REASON = "For the tutorial and the qualification"
_IS_APPROVED, _HAS_BONUS = ~Submission.PAID_BY_CODE, Q(bonus__gt=0)
_TOTALS = {
    "batches": Count("pk"),
    "approvals": Count("pk", filter=_IS_APPROVED),
    "approved": Sum("pay", filter=_IS_APPROVED, default=Decimal(0)),
    "bonuses": Count("pk", filter=_HAS_BONUS),
    "in_bonuses": Sum("bonus", default=Decimal(0)),
    "screen_outs": Count("pk", filter=Submission.PAID_BY_CODE),
    "for_screen_outs": Sum("screened_out_pay", filter=Submission.PAID_BY_CODE, default=Decimal(0)),
    "total": Sum(Submission.COST, default=Decimal(0)),
}


def unlisted(study: Study) -> QuerySet[Submission]:
    return study.submissions.filter(payout=None, batch__state__in=Batch.ENDED)


def make(study: Study) -> None:
    with transaction.atomic():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        unlisted(study).update(payout=study.submissions.aggregate(last=Max("payout", default=0))["last"] + 1)


def totals(study: Study) -> list[dict[str, Any]]:
    """The counts and amounts of each pair of lists, newest first. What is on none yet comes before them."""
    ended = study.submissions.filter(batch__state__in=Batch.ENDED)
    rows: list[dict[str, Any]] = [dict(row) for row in ended.values("payout").annotate(**_TOTALS)]
    for row in rows:
        row["fees"] = round(row["total"] - row["approved"] - row["in_bonuses"] - row["for_screen_outs"], 2)
    return sorted(rows, key=lambda row: (row["payout"] is None, row["payout"]), reverse=True)


def approvals(study: Study, number: int) -> str:
    listed = _listed(study, number).filter(_IS_APPROVED)
    if study.platform == Study.Platform.PROLIFIC:
        # A participant's id repeats; a submission's cannot.
        return _csv([each.platform_id] for each in listed)
    if study.platform == Study.Platform.MTURK:
        rows = ([each.platform_id, each.hit_id, each.worker.platform_id, "x"] for each in listed)
        return _csv([["AssignmentId", "HITId", "WorkerId", "Approve"], *rows])
    amounts = ([each.worker.platform_id, each.pay, each.session] for each in listed)
    return _csv([["id", "amount", "session"], *amounts])


def bonuses(study: Study, number: int) -> str:
    listed = _listed(study, number).filter(_HAS_BONUS)
    if study.platform == Study.Platform.MTURK:
        rows = ([each.worker.platform_id, each.platform_id, each.bonus, _BONUS_REASON] for each in listed)
        return _csv([["WorkerId", "AssignmentId", "BonusAmount", "Reason"], *rows])
    header = [] if study.platform == Study.Platform.PROLIFIC else [["id", "amount"]]
    return _csv([*header, *([each.worker.platform_id, each.bonus] for each in listed)])


def _listed(study: Study, number: int) -> QuerySet[Submission]:
    return study.submissions.filter(payout=number).select_related("worker").order_by("pk")


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
