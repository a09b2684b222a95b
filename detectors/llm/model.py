"""Run a language model over sentences from files. A site keeps its answers in the database instead."""

from collections import Counter
from collections.abc import Iterable, Iterator

from detectors.llm.alignment import align
from detectors.llm.prompt import Prompt
from detectors.llm.server import Server, ServerError
from spans import Sentence
from spans.span import ScoredSpans


class LanguageModel:
    """It sends each distinct sentence once, and at most `cap` of them.

    A failure after the first answer only stops the asking and sets `error`, so no answer is paid for twice.
    """

    def __init__(self, server: Server, prompt: Prompt, cap: int, language: str = "en") -> None:
        self.server, self.language, self._prompt, self._cap = server, language, prompt, cap
        self.asked, self.counts, self.error = 0, Counter[str](), ""
        self._answers: dict[tuple[str, ...], ScoredSpans | None] = {
            tuple(example.tokens): None for example in prompt.examples
        }

    def detect(self, sentences: Iterable[Sentence], setting: str = "") -> Iterator[ScoredSpans | None]:
        """Yield each sentence's spans, or `None` for an example and where there is no readable answer."""
        for sentence in sentences:
            text = tuple(sentence.tokens)
            if text not in self._answers and self.asked < self._cap and not self.error:
                self._answers[text] = self._ask(sentence)
            yield self._answers.get(text)

    def _ask(self, sentence: Sentence) -> ScoredSpans | None:
        try:
            answer = self.server.ask(self._prompt.messages(sentence))
        except ServerError as error:
            if not self.asked:
                raise
            if error.cause is ServerError.Cause.SENTENCE:
                self.asked += 1
                self.counts.update(refused=1)
            else:
                self.error = str(error)
            return None
        spans, counts = align(sentence, answer, self._prompt.labels, self._prompt.overlap)
        self.asked += 1
        self.counts += counts
        return spans
