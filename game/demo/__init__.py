"""The demo task. `scripts/rebuild-demo` makes `demo.jsonl` from `texts/` and `tutorial.jsonl`.

The texts were written for this project, and the tutorial's gold is model-labelled.
The demo is shipped with its parses and detections, so that it plays at once and without a spaCy model.
"""

from pathlib import Path

from corpora.importing import TaskOptions, import_files
from corpora.importing.options import has_existed
from spans.formats import Source

SLUG = "demo"
FILE = Path(__file__).with_name("demo.jsonl")


def load() -> None:
    if not has_existed(SLUG):
        import_files([Source(FILE)], TaskOptions(SLUG, title="Short stories and odd news"))
