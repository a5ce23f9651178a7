PYTHON ?= python3
BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# The shell reads the name from the environment, so that nothing in it is interpreted.
unexport VIDEO
export DEMO_VIDEO := $(value VIDEO)

.PHONY: demo test setup ffmpeg

demo: setup
	@test -n "$$DEMO_VIDEO" || test -f demo/sample.mp4 || $(BIN)/python -m pipeline.media.sample demo/sample.mp4
	$(BIN)/videograph summarize -- "$${DEMO_VIDEO:-demo/sample.mp4}"

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

setup: ffmpeg .venv/installed

.venv/installed: setup.cfg pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@

ffmpeg:
	@if command -v ffmpeg >/dev/null && command -v ffprobe >/dev/null; then :; \
	elif command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y ffmpeg; \
	elif command -v brew >/dev/null; then brew install ffmpeg; \
	elif command -v dnf >/dev/null; then $(SUDO) dnf install -y ffmpeg; \
	elif command -v pacman >/dev/null; then $(SUDO) pacman -S --noconfirm ffmpeg; \
	else echo "Install FFmpeg, with libx264, and run make again." >&2; exit 1; fi
