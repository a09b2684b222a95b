from research.models.studies import Study, Submission, Worker
from research.models.tokens import Token

__all__ = ["Study", "Submission", "Token", "Worker"]
