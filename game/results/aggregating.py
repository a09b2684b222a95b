"""The span model, as the core's runs and updates use it.

`aggregation` is imported late, as SciPy would add half a second to every command.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from io import BytesIO
from typing import TYPE_CHECKING, Any

from corpora.items.loading import LoadedItem
from corpora.kinds import Aggregated, Outline, Prediction, Predictor

if TYPE_CHECKING:
    from aggregation import Silver


def sample_size() -> int:
    from aggregation import sampling

    return sampling.SAMPLE_SIZE


def sample(outlines: Iterable[Outline]) -> list[Outline]:
    from aggregation import sampling

    return sampling.sample(outlines)


def aggregate(items: Sequence[LoadedItem], parameters: dict[str, Any]) -> Aggregated:
    from aggregation import DEFAULT, SpanModel

    sentences = [each.for_aggregation() for each in items]
    model, silver = SpanModel.fit_predict(
        sentences, overlap=parameters["overlap"], experts=parameters.get("experts", ())
    )
    model.save(saved := BytesIO())
    rates = {name: asdict(rates) for name, rates in silver.annotators.items()}
    return Aggregated(DEFAULT, rates, _predictions(silver), saved.getvalue(), silver.untested_detectors)


def load_model(saved: bytes) -> Predictor:
    from aggregation import SpanModel

    model = SpanModel.load(BytesIO(saved))
    return lambda items: _predictions(model.predict([each.for_aggregation() for each in items]))


def _predictions(silver: "Silver") -> list[Prediction]:
    return list(map(Prediction, silver.spans, silver.doubt, silver.discounted))
