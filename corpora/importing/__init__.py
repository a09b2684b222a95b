"""Store files in a task, all or nothing.

The files are read twice: once to check them, and once to store them in short transactions as items that
are not yet live. One last update shows them all. What a failed or killed import wrote is discarded.
"""

from corpora.importing.options import TaskOptions
from corpora.importing.staging import discard_abandoned
from corpora.importing.store import Imported, import_files
from corpora.importing.survey import MAX_TOKENS

__all__ = ["MAX_TOKENS", "Imported", "TaskOptions", "discard_abandoned", "import_files"]
