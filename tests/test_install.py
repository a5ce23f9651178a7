"""What each way of installing gives, and that it works beside a user's own modules."""

import shutil
import subprocess
import venv

import pytest

from tests.support import ROOT, run

FOLDERS = ("data", "models", "pipeline", "tasks")
LEFTOVERS = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info")
PIP_FLAGS = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(path) for path in paths if not LEFTOVERS(None, path.parts)}


def pip_install(source, site, check=True):
    return run("pip", "install", *PIP_FLAGS, "--no-compile", "--target", site, source, check=check)


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A git repository of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("clone")
    for name in (*FOLDERS, "src"):
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=LEFTOVERS)
    for path in ROOT.iterdir():
        if path.is_file() and not path.name.startswith("."):
            shutil.copy(path, folder)
    settings = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "test"]):
        subprocess.run(["git", *settings, *command], cwd=folder, check=True, capture_output=True)
    return folder


def build(kind, clone, folder):
    """Builds in a copy, so that no build finds the list of files that another left."""
    source = shutil.copytree(clone, folder / "source", symlinks=True, ignore=LEFTOVERS)
    code = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    run("python", "-c", code, cwd=source)
    (archive,) = (source / "dist").iterdir()
    return archive


@pytest.fixture(scope="module")
def site(clone, tmp_path_factory):
    """The folder that a wheel was installed in."""
    folder = tmp_path_factory.mktemp("wheel")
    pip_install(build("wheel", clone, folder), folder / "site")
    return folder / "site"


def test_a_wheel_has_two_typed_packages_and_every_file(site):
    names = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert names == {"bin", "tasks", "videograph"}
    assert files_in(site / "tasks") == {"__init__.py", "py.typed"}
    assert (site / "videograph/py.typed").exists()
    for name in FOLDERS:
        assert files_in(site / "videograph" / name) == files_in(ROOT / name)
    for pattern in ("models/weights/*.safetensors", "data/vocabulary.txt", "**/templates/*.html"):
        assert any((site / "videograph").glob(pattern))


@pytest.mark.parametrize("kind", ["sdist", "git"])
def test_other_sources_install_what_the_wheel_does(kind, clone, site, tmp_path):
    source = build(kind, clone, tmp_path) if kind == "sdist" else f"git+{clone.as_uri()}"
    pip_install(source, tmp_path / "site")
    assert files_in(tmp_path / "site") == files_in(site)


def test_a_source_zip_fails_with_the_reason(clone, tmp_path):
    archive = tmp_path / "source.zip"
    subprocess.run(
        ["git", "archive", "--prefix=source/", "-o", archive, "@"], cwd=clone, check=True
    )
    result = pip_install(archive, tmp_path / "site", check=False)
    assert result.returncode and "has lost its symbolic links" in result.stderr


def test_it_imports_beside_a_users_modules_of_the_same_names(site, tmp_path):
    (tmp_path / "models").mkdir()
    for name in ("data.py", "models/__init__.py", "pipeline.py", "tasks.py"):
        (tmp_path / name).write_text("OWNER = 'user'\n")
    program = """
import videograph
for name in (*videograph.__all__, "SummarizeVideo", "SummarizeFolder", "FindMoments"):
    getattr(videograph, name)
try:
    videograph.summarize("absent.mp4", cache="cache")
except videograph.InputError as error:
    print(error)
import data, models, pipeline, tasks
print(videograph.__file__, data.OWNER, models.OWNER, pipeline.OWNER, tasks.OWNER)
"""
    error, origins = run("python", "-c", program, cwd=tmp_path, PYTHONPATH=site).stdout.splitlines()
    assert "absent.mp4" in error
    assert origins == f"{site}/videograph/__init__.py user user user user"


@pytest.mark.parametrize("command", [["luigi"], ["python", "-m", "luigi"]], ids=" ".join)
@pytest.mark.parametrize("place", ["clone", "elsewhere"])
def test_luigi_finds_the_tasks(command, place, clone, site, tmp_path):
    arguments = [*command, "--module", "tasks", "SummarizeVideo", "--help"]
    result = run(*arguments, cwd=clone if place == "clone" else tmp_path, PYTHONPATH=site)
    assert "--video" in result.stdout and "--length" in result.stdout


def test_a_type_checker_follows_both_names(site, tmp_path):
    # An empty environment keeps mypy from reading torch, or this clone in place of the install.
    venv.create(tmp_path / "empty", symlinks=True)
    calls = [f"reveal_type({name}.summarize('a.mp4').keywords)" for name in ("videograph", "tasks")]
    program = "\n".join(["import tasks, videograph", *calls])
    flags = ["--python-executable", tmp_path / "empty/bin/python", "--cache-dir", "/dev/null"]
    report = run("mypy", *flags, "-c", program, cwd=tmp_path, check=False, PYTHONPATH=site).stdout
    assert report.replace("builtins.", "").count('Revealed type is "list[str]') == 2, report
    assert "Success" in report
