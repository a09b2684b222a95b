"""Find the judgements that deserve no weight: those made blindly, and those that copy one another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from aggregation.screening.answers import Answers
from aggregation.screening.verdicts import BLIND, judge
from aggregation.screening.voices import LONE, Voices, pattern_voice
from spans import Sentence

Screened = tuple[Sentence, dict[str, str]]  # A sentence without them, and each one's annotator and group.


@dataclass(frozen=True)
class Screen:
    voices: Voices
    verdicts: dict[str, str]

    @classmethod
    def fit(cls, sentences: Sequence[Sentence]) -> "Screen":
        answers = Answers(sentences)
        if answers.names:
            voices = Voices.fit(answers)
            verdicts = judge(answers, *voices.of(answers))
            # The answers of a pattern that passed are tested again among the other newcomers' answers.
            failed = [key for key in voices.patterns if pattern_voice(key) in verdicts]
            if failed != voices.patterns:
                voices = replace(voices, patterns=failed)
                verdicts = judge(answers, *voices.of(answers))
            if verdicts:
                return cls(voices, verdicts)
        return cls(Voices({}, [], []), {})

    def apply(self, sentences: Sequence[Sentence]) -> list[Screened]:
        discounted: list[dict[str, str]] = [{} for _ in sentences]
        if self.verdicts:
            answers = Answers(sentences)
            voices, speaks = self.voices.of(answers)
            for name, index, voice, does in zip(
                answers.names, answers.sentence.tolist(), voices, speaks.tolist(), strict=False
            ):
                if (verdict := self.verdicts.get(voice)) and (verdict == BLIND or not does):
                    discounted[index][name] = f"{verdict}:{voice}"
        return list(map(_without, sentences, discounted))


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
