"""Find the judgements that deserve no weight: those made blindly, and those that copy one another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from aggregation.screening.answers import Answers
from aggregation.screening.verdicts import BLIND, COPY, judge
from aggregation.screening.voices import LONE, Voices, pattern_voice
from spans import Sentence

Screened = tuple[Sentence, dict[str, str]]  # A sentence without them, and each one's annotator and group.


@dataclass(frozen=True)
class Screen:
    voices: Voices
    verdicts: dict[str, str]

    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> tuple["Screen", list[Screened]]:
        """Also returns what `apply` would for the same sentences."""
        answers, screen = Answers(sentences), cls(Voices({}, [], []), {})
        if answers.names:
            voices = Voices.fit(answers)
            verdicts = judge(answers, voices.of(answers))
            # The answers of a pattern that passed are tested again among the other newcomers' answers.
            failed = [key for key in voices.patterns if pattern_voice(key) in verdicts]
            if failed != voices.patterns:
                voices = replace(voices, patterns=failed)
                verdicts = judge(answers, voices.of(answers))
            screen = cls(voices, verdicts) if verdicts else screen
        return screen, screen._screened(answers) if screen.verdicts else screen.apply(sentences)

    def apply(self, sentences: Sequence[Sentence]) -> list[Screened]:
        return self._screened(Answers(sentences)) if self.verdicts else [(each, {}) for each in sentences]

    def _screened(self, answers: Answers) -> list[Screened]:
        discounted: list[dict[str, str]] = [{} for _ in answers.sentences]
        names, voice, speaks = self.voices.of(answers)
        verdict = np.array([self.verdicts.get(name, "") for name in names], dtype=str)[voice]
        for index in np.flatnonzero((verdict == BLIND) | (verdict == COPY) & ~speaks).tolist():
            annotator = answers.names[answers.annotator[index]]
            discounted[answers.sentence[index]][annotator] = f"{verdict[index]}:{names[voice[index]]}"
        return list(map(_without, answers.sentences, discounted))


def _without(sentence: Sentence, discounted: dict[str, str]) -> Screened:
    if not discounted:
        return sentence, {}
    kept = {name: marks for name, marks in sentence.annotations.items() if name not in discounted}
    trusted = {span[:2] for marks in kept.values() for span in marks}
    # A lone newcomer may be an honest one among nuisances. They count unless others contradict them.
    for name, group in list(discounted.items()):
        marks = sentence.annotations[name]
        is_confirmed = 2 * sum(span[:2] in trusted for span in marks) >= max(len(marks), bool(trusted))
        if group.startswith(f"{BLIND}:{LONE} ") and (is_confirmed or not kept):
            del discounted[name]
    counted = {name: marks for name, marks in sentence.annotations.items() if name not in discounted}
    return replace(sentence, annotations=counted), discounted
