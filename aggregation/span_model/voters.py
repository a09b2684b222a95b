"""Who has a say in a sentence: a check's gold, else its experts, else the crowd and the proven detectors."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from aggregation.result import within_rule
from spans import InputError, Sentence, Span
from spans.overlap import Overlap
from spans.span import ScoredSpans


@dataclass(frozen=True)
class Voters:
    overlap: str | None
    experts: list[str]
    detectors: list[str]
    is_labelled: bool  # False if people mark spans without labels. Then other labels are dropped.

    @classmethod
    def fit(cls, sentences: Sequence[Sentence], overlap: Overlap | None, experts: Iterable[str]) -> "Voters":
        if isinstance(experts, str):
            raise InputError(f'experts must be a list of names, such as ["{experts}"]')
        labels = {span.label for each in sentences for marks in each.annotations.values() for span in marks}
        detectors = sorted({name for each in sentences for name in each.detectors})
        return cls(overlap, sorted(set(experts)), detectors, is_labelled=labels != {""})

    def known_answer(self, sentence: Sentence) -> ScoredSpans | None:
        if sentence.is_check:
            return within_rule(self._relabelled(dict.fromkeys(sentence.gold or (), 1.0)), self._rule)
        answers = [set(sentence.annotations[name]) for name in self.experts if name in sentence.annotations]
        return self._by_experts(sentence, answers) if answers else None

    def for_the_crowd(self, sentence: Sentence) -> Sentence:
        """The sentence as the crowd's model reads it. To it, the experts' answer is a check's gold."""
        if sentence.assisted:
            sentence = replace(sentence, detectors=sentence.independent_detectors)
        # More than two marks per token is more than nested spans can number.
        most, given = 2 * len(sentence.tokens), sentence.annotations
        detected = (span for spans in sentence.detectors.values() for span in spans)
        loses_labels = not self.is_labelled and any(span.label for span in detected)
        is_plain = not sentence.is_check and given.keys().isdisjoint(self.experts) and not loses_labels
        if is_plain and max(map(len, given.values()), default=0) <= most:
            return sentence
        crowd = {
            name: marks for name, marks in given.items() if len(marks) <= most and name not in self.experts
        }
        if (known := self.known_answer(sentence)) is not None:
            sentence = replace(sentence, gold=list(known), role="check")
        if loses_labels:
            found = {name: self._relabelled(spans) for name, spans in sentence.detectors.items()}
            sentence = replace(sentence, detectors=found)
        return sentence if len(crowd) == len(given) else replace(sentence, annotations=crowd)

    def detectors_alone(self, sentence: Sentence) -> ScoredSpans:
        """For a sentence with no judgement, keep the spans whose mean detector score is at least one half."""
        mean: ScoredSpans = defaultdict(float)
        for _, found in sorted(sentence.detectors.items()):
            for span, score in found.items():
                mean[span] += score / len(sentence.detectors)
        likely = sorted((span for span in mean if mean[span] >= 0.5), key=lambda span: (-mean[span], span))
        return {span: round(mean[span], 4) for span in (self._rule or Overlap.NESTED).keep_compatible(likely)}

    @property
    def _rule(self) -> Overlap | None:
        return None if self.overlap is None else Overlap(self.overlap)

    def _relabelled(self, spans: ScoredSpans) -> ScoredSpans:
        return (
            spans
            if self.is_labelled
            else {s.unlabelled(): spans[s] for s in sorted(spans, key=spans.__getitem__)}
        )

    def _by_experts(self, sentence: Sentence, answers: list[set[Span]]) -> ScoredSpans:
        """Keep what at least half of the experts marked. Where they are evenly split, the crowd chooses."""
        votes = Counter(span for answer in answers for span in answer)
        everyone = Counter(span for marks in sentence.annotations.values() for span in set(marks))
        kept: ScoredSpans = {}
        for span in sorted(votes, key=lambda span: (-votes[span], -everyone[span], -span.width, span)):
            rivals = (other for other in kept if span.overlaps(other))
            is_compatible = all(any({span, other} <= answer for answer in answers) for other in rivals)
            if 2 * votes[span] >= len(answers) and is_compatible:
                kept[span] = round(votes[span] / len(answers), 4)
        return within_rule(kept, self._rule)
