"""How `make` chooses a Python and a torch, with shell scripts in place of the programs."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def python_of_version(path, minor):
    """Runs `-c` code as that version would, and leaves its own name in place of a venv."""
    prelude = f"import sys; sys.version_info = (3, {minor}, 0); sys.modules['ensurepip'] = sys"
    code = f'"{sys.executable}" -c "{prelude}; $2"'
    script(path, f'test "$1" = -c && exec {code}\necho {path.name} > made-by')


@pytest.fixture
def make(tmp_path):
    script(tmp_path / "bin/uname", 'test "$1" = -s && echo Linux || echo Linux x86_64')
    script(tmp_path / "bin/nvidia-smi", "exit 9")

    def run(*arguments):
        command = ["make", "--silent", "-f", ROOT / "Makefile", *arguments]
        env = {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}", "HOME": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_a_python_that_fits_is_found_or_asked_for(make, tmp_path):
    for name, minor in {"python3": 14, "python3.13": 14, "python3.12": 12}.items():
        python_of_version(tmp_path / "bin" / name, minor)
    assert make("venv").returncode == 0
    assert (tmp_path / "made-by").read_text() == "python3.12\n"
    python_of_version(tmp_path / "bin/old", 10)
    refusal = make("venv", "PYTHON=old")
    assert refusal.returncode and refusal.stderr.startswith("Found no Python 3.11, 3.12 or 3.13")


def test_an_intel_mac_is_told_at_once(make, tmp_path):
    script(tmp_path / "bin/uname", "echo Darwin x86_64")
    assert "Intel Mac" in make("venv").stderr


@pytest.mark.parametrize(
    ("has_card", "has_index", "pair_works", "pip_calls"),
    [
        (False, True, True, ["install"]),
        (False, True, False, ["install", "uninstall"]),
        (False, False, True, ["uninstall"]),
        (True, True, True, []),
    ],
)
def test_the_cpu_only_torch_is_kept_only_if_it_works(
    make, tmp_path, has_card, has_index, pair_works, pip_calls
):
    script(tmp_path / "bin/nvidia-smi", f"exit {int(not has_card)}")
    script(tmp_path / ".venv/bin/pip", "echo $1 >> pip-calls")
    answers = f'*torchvision) exit {int(not pair_works)};; *urlopen*) "{sys.executable}" "$@";;'
    script(tmp_path / ".venv/bin/python", f'case "$2" in {answers} esac')
    (tmp_path / "pip-calls").touch()
    index = "data:," if has_index else (tmp_path / "absent").as_uri()  # neither needs a network
    assert make("cpu-torch", f"TORCH_INDEX={index}").returncode == 0
    assert (tmp_path / "pip-calls").read_text().split() == pip_calls
