"""The stylesheet and the player that the pages on disk inline, and the served page links to."""

from pathlib import Path

_TEMPLATES = Path(__file__).with_name("templates")
STYLESHEET = _TEMPLATES / "style.css"
PLAYER_SCRIPT = _TEMPLATES / "player.js"
