BIN := .venv/bin
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# The first of these that fits makes .venv. `make PYTHON=...` names the only one to try.
PYTHON ?= python3 python3.13 python3.12 python3.11 $(wildcard $(HOME)/.pyenv/versions/*/bin/python3)
FITS := -c 'import sys, ensurepip; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null

# conda-forge's builds that test-ffmpeg runs on
FFMPEG_BUILDS := 4.4 7.1 newest lgpl
FFMPEG_4.4 := ffmpeg=4.4
FFMPEG_7.1 := ffmpeg=7.1=gpl*
FFMPEG_newest := ffmpeg=*=gpl*
FFMPEG_lgpl := ffmpeg=*=lgpl*

# The shell reads the name from the environment, so that nothing in it is interpreted.
unexport VIDEO
export DEMO_VIDEO := $(value VIDEO)

.PHONY: demo test test-ffmpeg test-detectron2 setup venv cpu-torch ffmpeg browser

demo: setup
	@test -n "$$DEMO_VIDEO" || test -f demo/sample.mp4 || $(BIN)/python -m videograph.pipeline.media.sample demo/sample.mp4
	$(BIN)/videograph summarize -- "$${DEMO_VIDEO:-demo/sample.mp4}"

test: setup browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

test-ffmpeg: .venv/installed $(FFMPEG_BUILDS:%=.ffmpeg/%/bin)
	@status=0; for build in $(FFMPEG_BUILDS); do \
		.ffmpeg/$$build/bin/ffmpeg -version | head -n 1; \
		PATH="$(CURDIR)/.ffmpeg/$$build/bin:$$PATH" $(BIN)/pytest --quiet tests/media || status=1; \
	done; exit $$status

# Only these two programs go on the PATH, where the build's others would hide the system's.
.ffmpeg/%/bin:
	micromamba create --quiet --yes --prefix ./.ffmpeg/$*/env --channel conda-forge '$(FFMPEG_$*)'
	mkdir $@ && ln -s ../env/bin/ffmpeg ../env/bin/ffprobe $@

test-detectron2: ffmpeg .venv-detectron2/installed
	.venv-detectron2/bin/pytest tests/detectron2/test_*.py

.venv-detectron2/installed: setup.cfg pyproject.toml
	micromamba create --quiet --yes --prefix ./.venv-detectron2 --channel conda-forge \
		'detectron2=*=cpu*' python=3.12 pip
	.venv-detectron2/bin/pip install --quiet --editable . pytest scikit-image
	touch $@

setup: .venv/installed ffmpeg

.venv/installed: setup.cfg pyproject.toml
	@$(MAKE) --no-print-directory cpu-torch
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@

venv:
	@if test "$$(uname -sm)" = "Darwin x86_64"; then \
		echo "PyTorch has no build past 2.2 for an Intel Mac; use Linux, or Apple silicon without Rosetta." >&2; exit 1; \
	fi; \
	test -x $(BIN)/pip && $(BIN)/python $(FITS) && exit; \
	for python in $(PYTHON); do $$python $(FITS) && exec $$python -m venv --clear .venv; done; \
	echo "Found no Python 3.11, 3.12 or 3.13 that has venv; install one, or run make PYTHON=/its/path." >&2; exit 1

# On Linux the usual torch brings gigabytes of CUDA libraries, of no use without an NVIDIA card.
# If this does not end with a torch and torchvision that work together, pip takes the usual pair.
cpu-torch: venv
	@if test "$$(uname -s)" != Linux || nvidia-smi -L >/dev/null 2>&1 || \
		test -d .venv/lib/python*/site-packages/torch; then exit; fi; \
	$(BIN)/python -c 'import urllib.request as u; u.urlopen("$(TORCH_INDEX)/torch/", timeout=5)' 2>/dev/null && \
	$(BIN)/pip install --quiet --index-url $(TORCH_INDEX) torch torchvision && \
	$(BIN)/python -c 'import torchvision' 2>/dev/null || { \
		echo "The CPU-only torch cannot be had, so the larger usual one is installed."; \
		$(BIN)/pip uninstall --quiet --quiet --yes torch torchvision; }

ffmpeg:
	@command -v ffmpeg >/dev/null && command -v ffprobe >/dev/null || $(call install,ffmpeg,ffmpeg)

browser: .venv/installed
	@$(BIN)/python -m tests.browser || $(call install,chromium,--cask google-chrome)

# Takes a package's name on Linux, and then in Homebrew. Fedora's ffmpeg is in one of two packages.
install = \
	if command -v apt-get >/dev/null; then \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y $(1); \
	elif command -v dnf >/dev/null; then $(SUDO) dnf install -y $(patsubst ffmpeg,/usr/bin/ffmpeg,$(1)); \
	elif command -v pacman >/dev/null; then $(SUDO) pacman -S --noconfirm $(1); \
	elif command -v brew >/dev/null; then brew install $(2); \
	else echo "Install $(1) and run make again." >&2; exit 1; fi
