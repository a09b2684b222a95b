"""Shell-noun cases in bracket notation."""

from dataclasses import replace

from shellnouns import ranker
from shellnouns.ranker import Case, Place, reading
from spans import Sentence, from_brackets

SHIPPED = replace(ranker.load(), reader=reading.never)


def case(*texts):
    """Brackets mark the anaphor, as `[this fact]A`, and the antecedent."""
    sentences, places = [], {}
    for index, text in enumerate(texts):
        tokens, spans = from_brackets(text)
        sentences.append(Sentence(tokens))
        places |= {span.label: Place(index, span.start, span.end) for span in spans}
    anaphor = places["A"]
    return Case(sentences, anaphor, sentences[anaphor.sentence].tokens[anaphor.end - 1], places.get(""))


def record(case, **fields):
    sentences = [sentence.tokens for sentence in case.sentences]
    return {"sentences": sentences, "anaphor": case.anaphor, "antecedent": case.antecedent} | fields


def best(model, case):
    return Place(*next(model.rank([case]))[0][:3])


WELLS = case("The survey showed [that most wells had run dry] .", "[This fact]A alarmed the mayor .")
