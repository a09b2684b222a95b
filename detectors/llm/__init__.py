"""A language model as a detector: `Server.ask` sends a `Prompt`, and `align` turns the answer into spans."""

from detectors.llm.alignment import Answer, align
from detectors.llm.model import LanguageModel
from detectors.llm.prompt import Prompt, choose_examples
from detectors.llm.server import Server, ServerError

__all__ = ["Answer", "LanguageModel", "Prompt", "Server", "ServerError", "align", "choose_examples"]
