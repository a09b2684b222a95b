"""`scripts/setup`, in a copy that has nothing to install."""

import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def setup(tmp_path, pytestconfig):
    (tmp_path / "scripts").mkdir()
    shutil.copy(pytestconfig.rootpath / "scripts/setup", tmp_path / "scripts")
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "requirements.txt").write_text("not a requirement\n")

    def run(python):
        environment = os.environ | {"PYTHON": str(python), "PIP_NO_INDEX": "1"}
        done = subprocess.run([tmp_path / "scripts/setup"], env=environment, capture_output=True, text=True)
        assert (done.returncode, (tmp_path / ".venv").exists()) == (1, False)
        return done.stderr

    return run


@pytest.mark.parametrize(
    ("pretence", "cause"),
    [
        ("sys.version_info = (3, 15, 0)", "it is Python 3.15"),
        ("platform.mac_ver, platform.machine = lambda: ['15.1'], lambda: 'x86_64'", "Intel Mac"),
        ("platform.mac_ver, platform.machine = lambda: ['13.6'], lambda: 'arm64'", "macOS 13.6"),
    ],
)
def test_an_unsupported_interpreter_is_refused_at_once(setup, tmp_path, pretence, cause):
    python = tmp_path / "python"
    python.write_text(f"#!{sys.executable}\nimport platform, sys\n{pretence}\nexec(sys.stdin.read())\n")
    python.chmod(0o755)
    message = setup(python)
    assert (cause in message, "3.11 to 3.14" in message) == (True, True)


def test_a_failed_installation_leaves_no_environment(setup):
    assert "not a requirement" in setup(sys.executable)
