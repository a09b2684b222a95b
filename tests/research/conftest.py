import pytest


@pytest.fixture(autouse=True)
def own_folders(settings, tmp_path):
    for name in ("UPLOAD_FOLDER", "EXPORT_FOLDER", "SNAPSHOT_FOLDER"):
        setattr(settings, name, tmp_path / name.lower())
