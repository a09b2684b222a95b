"""What a shell-noun task looks for, and its sample for the judges."""

import re
from typing import Any

from django import forms

from shellnouns.finding import CLASSES
from shellnouns.models import Anaphor, Scheme

_WORD = re.compile(r"[^\W\d_][\w-]{0,49}")
_MOST_NOUNS = 1000


class SchemeForm(forms.Form):
    nouns = forms.CharField(
        widget=forms.Textarea(attrs={"rows": 7}),
        help_text=f"A line for each: the noun and Schmid’s class, which is one of {', '.join(CLASSES)}.",
    )
    determiners = forms.CharField(help_text="Such as: this, that, these.")
    uses_reader = forms.BooleanField(
        label="Rank with a pretrained model",
        required=False,
        help_text="It gives better candidates, but downloads 500 MB once and takes half a second an anaphor.",
    )

    def __init__(self, data: Any, scheme: Scheme) -> None:
        nouns = "\n".join(f"{noun} {name}" for noun, name in sorted(scheme.nouns.items()))
        initial = {
            "nouns": nouns,
            "determiners": ", ".join(scheme.determiners),
            "uses_reader": scheme.uses_reader,
        }
        super().__init__(data, initial=initial)

    def clean_nouns(self) -> dict[str, str]:
        nouns = {}
        for number, line in enumerate(self.cleaned_data["nouns"].lower().splitlines(), 1):
            match _words(line):
                case []:
                    pass
                case [noun, name] if _WORD.fullmatch(noun) and name in CLASSES:
                    nouns[noun] = name
                case _:
                    raise forms.ValidationError(
                        f"Line {number} is not a noun and its class, as in “fact factual”."
                    )
        if not 0 < len(nouns) <= _MOST_NOUNS:
            raise forms.ValidationError(f"List from 1 to {_MOST_NOUNS} nouns.")
        return nouns

    def clean_determiners(self) -> list[str]:
        words = _words(self.cleaned_data["determiners"].lower())
        if not words or not all(map(_WORD.fullmatch, words)):
            raise forms.ValidationError("List single words, separated by commas.")
        return list(dict.fromkeys(words))


class CasesForm(forms.Form):
    cases = forms.FileField(
        label="A file of cases",
        help_text="JSON Lines, each with “sentences”, “anaphor” and “antecedent”, as in an export.",
    )
    role = forms.ChoiceField(
        label="Its gold is for", choices=Anaphor.Role.choices, initial=Anaphor.Role.CHECK
    )


class SampleForm(forms.Form):
    each_noun = forms.IntegerField(label="Answers for each noun", initial=50, min_value=1, max_value=1000)


class JudgeForm(forms.Form):
    name = forms.CharField(
        label="A new judge", max_length=50, help_text="Exports show this, so a letter will do."
    )


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,:;]+", text)
