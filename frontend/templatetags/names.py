"""What the console calls things that the libraries know by a code."""

import re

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
# The libraries' messages name command-line flags. These are the console's fields for the same choices.
FIELDS = {
    "--as-detector": "Store the spans as a detector’s",
    "--as-judgements": "Read a lone annotator as judgements",
    "--encoding": "Encoding",
    "--field": "What each field holds",
    "--from text": "Format: Plain text",
    "--labels": "Your own labels",
    "--label": "Label for spans without one",
    "--lang": "Language",
    "--layer": "In a format with one layer",
    "--learn": "Learn from the players",
    "--level names": "Level: names",
    "--level": "Level",
    "--no-pretokenised": "Already tokenised: No",
    "--offsets inclusive": "Offsets count: Code points, end included",
    "--offsets tokens-inclusive": "Offsets count: Tokens, end included",
    "--offsets utf-16": "Offsets count: UTF-16 units",
    "--offsets": "Offsets count",
    "--only-judged": "Only what has been judged",
    "--replace": "Replace what conflicts",
    "--split-long": "Split very long sentences",
    "--tag-names": "Tag names",
    "--text-column": "Text column",
    "--trim-spaces": "Trim white space from spans",
}
_API_FIELDS = {
    "--field": "fields",
    "--from": "format",
    "--lang": "language",
    "--no-pretokenised": "pretokenised=false",
}
_FLAG = re.compile(rf"(?<=[ (])({'|'.join(FIELDS)})(?![\w-])")


@register.filter
def without_flags(message: str) -> str:
    message = re.sub(
        r"(?<= --field) \w+=[^\s(]*( and so on)?", "", message
    )  # The console has a list for each field's role.
    return _FLAG.sub(lambda flag: f"the field “{FIELDS[flag[1]]}”", message)


def with_api_fields(message: str) -> str:
    """For the API, whose fields are mostly named after the flags."""

    def field(match: re.Match[str]) -> str:
        flag, _, value = match[1].partition(" ")
        name = _API_FIELDS.get(flag, flag.removeprefix("--").replace("-", "_"))
        return f"`{name}={value}`" if value else f"`{name}`"

    return _FLAG.sub(field, message)


@register.filter
def mistake_name(kind: str) -> str:
    return _MISTAKES[kind]


@register.filter
def method_name(method: str) -> str:
    return _METHODS.get(method, method)
