"""A study's terms. Each platform is asked only what it needs."""

import secrets
from decimal import Decimal
from typing import Any

from django import forms
from django.core.validators import RegexValidator, URLValidator
from django.db import transaction

from research.models import Study
from research.studies import reservations

_CONSENT = (
    "You will read short texts and answer questions about their words, to help build a dataset for "
    "language research.\n\n"
    "We store your answers, when you gave them, and the id that your platform sends us. The id is used only "
    "to pay you and to know you again. Your answers may be published under a random name.\n\n"
    "Some questions have a known answer, and are used to check the work. If many of yours differ, the task "
    "ends early.\n\n"
    "Taking part is voluntary. You can stop at any time by closing the page and returning the task."
)
_SCREEN_OUT = ("screened_out_code", "screened_out_pay")
_OWN_FIELDS: dict[str, tuple[str, ...]] = {
    Study.Platform.PROLIFIC: ("completion_code", *_SCREEN_OUT, "declined_code", "needs_signature"),
    Study.Platform.MTURK: (),
    Study.Platform.OTHER: ("id_parameter", "completion_code", *_SCREEN_OUT, "return_url"),
}
_MONEY = ("currency", "pay", "bonus", "fee_percent", "budget")
_WORK = ("qualifying", "first_size", "later_size", "batches_each")
_LEAST: dict[str, Any] = {"pay": Decimal("0.01"), "bonus": 0, "budget": 0, **dict.fromkeys(_WORK[1:], 1)}


class StudyForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Study
        fields = (
            *("name", "consent", *_MONEY, *_WORK),
            *("id_parameter", "completion_code", *_SCREEN_OUT, "declined_code"),
            *("return_url", "needs_signature"),
        )
        labels = {
            "consent": "What workers consent to",
            "pay": "Pay for a batch",
            "bonus": "Bonus for the first",
            "fee_percent": "Platform’s fee, %",
            "qualifying": "Qualifying checks",
            "first_size": "First batch’s size",
            "later_size": "Later ones’ size",
            "batches_each": "Batches a person",
            "id_parameter": "Parameter with the person’s id",
            "declined_code": "No-consent code",
            "screened_out_code": "Screened-out code",
            "screened_out_pay": "Pay with that code",
            "return_url": "Return address",
            "needs_signature": "Admit only links that Prolific has signed",
        }
        help_texts = {
            "name": "Workers do not see it.",
            "consent": "Add who you are, how to reach you, and what your ethics board asks for.",
            "pay": "The same as on the platform.",
            "bonus": "For the tutorial and qualification.",
            "budget": "With bonuses and fees.",
            "completion_code": "The same as on the platform.",
            "screened_out_code": "Optional. Without it, those who fail to qualify get the completion code.",
            "screened_out_pay": "What the platform pays for it, so that the cost is right.",
            "declined_code": "Optional.",
            "return_url": "Optional. {id} and {code} are filled in.",
            "needs_signature": "Turn on “Secure external URL” there first.",
        }
        widgets = {"consent": forms.Textarea(attrs={"rows": 9, "dir": "auto"})}

    def __init__(self, data: Any, study: Study) -> None:
        initial = {} if study.pk else {"consent": _CONSENT, "completion_code": secrets.token_hex(4).upper()}
        super().__init__(data, instance=study, initial=initial)
        own = _OWN_FIELDS[study.platform]
        self.fields = {name: self.fields[name] for name in ("name", "consent", *_MONEY, *_WORK, *own)}
        for name, least in _LEAST.items():
            self.fields[name].widget.attrs["min"] = least
        if "completion_code" in own:
            self.fields["completion_code"].required = True
        if "id_parameter" in own:
            self.fields["id_parameter"].validators.append(RegexValidator(r"^[\w-]+\Z"))

    @property
    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        named = [("Money", _MONEY), ("Work", _WORK), ("Hand-back", _OWN_FIELDS[self.instance.platform])]
        return [(title, [self[name] for name in names]) for title, names in named if names]

    @transaction.atomic
    def save_if_valid(self) -> bool:
        """Check the budget under the study's lock, so that no worker reserves money in between."""
        if self.instance.pk:
            self.instance.refresh_from_db(from_queryset=Study.objects.select_for_update(no_key=True))
        return self.is_valid() and bool(self.save())

    def clean_screened_out_pay(self) -> Decimal:
        amount: Decimal = self.cleaned_data["screened_out_pay"] or Decimal(0)
        if not 0 <= amount <= self.cleaned_data.get("pay", amount):
            raise forms.ValidationError("This must lie between 0 and the pay for a batch.")
        return amount

    def clean_return_url(self) -> str:
        address: str = self.cleaned_data["return_url"]
        if address:
            URLValidator(schemes=["https", "http"])(address)
        return address

    def clean(self) -> None:
        given = self.cleaned_data
        for name, least in _LEAST.items():
            if given.get(name, least) < least:
                self.add_error(name, f"This must be at least {least}.")
        if (
            self.instance.pk
            and "budget" in given
            and given["budget"] < (spent := reservations.committed(self.instance))
        ):
            self.add_error("budget", f"{spent} is already spent or reserved.")
        elif given.keys() >= set(_MONEY):
            first = Study(fee_percent=given["fee_percent"]).with_fee(given["pay"] + given["bonus"])
            if given["budget"] < first:
                self.add_error("budget", f"One first batch costs {first}, so nobody could take part.")
