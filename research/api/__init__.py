"""The REST API. Every route needs a token or a login; only its description is public."""

from research.api.routes import api

__all__ = ["api"]
