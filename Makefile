PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# The shell reads the name from the environment, so that nothing in it is interpreted.
unexport VIDEO
export DEMO_VIDEO := $(value VIDEO)

.PHONY: demo test test-detectron2 setup ffmpeg chromium

demo: setup
	@test -n "$$DEMO_VIDEO" || test -f demo/sample.mp4 || $(BIN)/python -m videograph.pipeline.media.sample demo/sample.mp4
	$(BIN)/videograph summarize -- "$${DEMO_VIDEO:-demo/sample.mp4}"

test: setup chromium
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

test-detectron2: ffmpeg .venv-detectron2/installed
	.venv-detectron2/bin/pytest tests/detectron2/test_*.py

.venv-detectron2/installed: setup.cfg pyproject.toml
	micromamba create --quiet --yes --prefix ./.venv-detectron2 --channel conda-forge \
		'detectron2=*=cpu*' python=3.12 pip
	.venv-detectron2/bin/pip install --quiet --editable . pytest scikit-image
	touch $@

setup: ffmpeg .venv/installed

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@

ffmpeg:
	@command -v ffmpeg >/dev/null && command -v ffprobe >/dev/null || $(call install,ffmpeg)

chromium:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || $(call install,chromium)

install = \
	if command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $(1); \
	elif command -v brew >/dev/null; then brew install $(1); \
	elif command -v dnf >/dev/null; then $(SUDO) dnf install -y $(1); \
	elif command -v pacman >/dev/null; then $(SUDO) pacman -S --noconfirm $(1); \
	else echo "Install $(1) and run make again." >&2; exit 1; fi
