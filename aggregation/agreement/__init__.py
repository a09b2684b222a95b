"""How far annotators agree, on nested spans and on categories."""

from aggregation.agreement.alpha import Alpha, alpha, unitizing_alpha
from aggregation.agreement.report import Agreement, Estimate, measure

__all__ = ["Agreement", "Alpha", "Estimate", "alpha", "measure", "unitizing_alpha"]
