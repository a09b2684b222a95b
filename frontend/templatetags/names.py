"""What the console calls things that the libraries know by a code."""

from django import template

register = template.Library()

_MISTAKES = {
    "attachment": "Attachment",
    "bare-noun": "Bare noun",
    "coordination": "Coordination",
    "determiner": "Missing determiner",
    "initial-capital": "Sentence-initial capital",
    "label": "Wrong label",
    "missed": "Missed",
    "name-only": "Name only",
    "owner": "Missing owner",
    "post-modifier": "Missing post-modifier",
    "punctuation": "Punctuation",
    "shifted": "Shifted",
    "stray": "Stray",
    "too-long": "Too long",
    "too-short": "Too short",
}
_METHODS = {"spans": "Span model", "madge": "Madge et al.", "majority": "Majority vote"}


@register.filter
def mistake_name(kind: str) -> str:
    return _MISTAKES[kind]


@register.filter
def method_name(method: str) -> str:
    return _METHODS.get(method, method)
