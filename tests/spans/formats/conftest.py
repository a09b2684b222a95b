import shutil

import pytest

from spans import formats
from spans.formats import Source


@pytest.fixture
def read(tmp_path):
    """Reads a file's content, or a folder given as names and contents. `read.notices` has the notices."""

    def read(content, name="in.txt", **options):
        shutil.rmtree(tmp_path / name, ignore_errors=True)
        files = content if isinstance(content, dict) else {"": content}
        for relative, data in files.items():
            path = tmp_path / name / relative
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
        source = Source(tmp_path / name, name, **options)
        sentences = list(formats.read(source))
        read.notices = list(source.notices)
        return sentences

    return read
