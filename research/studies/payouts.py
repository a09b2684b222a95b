"""Who is to be paid. A submission goes on one numbered pair of lists, so that nobody is paid twice."""

import csv
import io
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from corpora.models import Batch
from research.models import Study, Submission

_BONUS_REASON = "For the tutorial and the qualification"


def unlisted(study: Study) -> QuerySet[Submission]:
    return study.submissions.filter(payout=None, batch__state__in=Batch.ENDED)


def make(study: Study) -> None:
    with transaction.atomic():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        unlisted(study).update(payout=study.submissions.aggregate(last=Max("payout", default=0))["last"] + 1)


def approvals(study: Study, number: int) -> str:
    """The approval list. The platform itself pays workers who left with a screened-out code."""
    listed = _listed(study, number).filter(Q(screened_out_code="") | Q(batch__state=Batch.State.FINISHED))
    if study.platform == Study.Platform.PROLIFIC:
        return _csv([each.worker.platform_id] for each in listed)
    if study.platform == Study.Platform.MTURK:
        rows = ([each.platform_id, each.hit_id, each.worker.platform_id, "x"] for each in listed)
        return _csv([["AssignmentId", "HITId", "WorkerId", "Approve"], *rows])
    return _csv([["id", "amount"], *([each.worker.platform_id, each.pay] for each in listed)])


def bonuses(study: Study, number: int) -> str:
    listed = _listed(study, number).filter(bonus__gt=0)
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
