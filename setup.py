"""Stops a build whose source has lost its links. The package is described in setup.cfg."""

import sys
from pathlib import Path

from setuptools import setup

if not Path("src/videograph/pipeline").is_dir():
    sys.exit(
        "src/videograph has lost its symbolic links, as it does in a source ZIP; "
        "install from a git clone, a git URL or a wheel"
    )
setup()
