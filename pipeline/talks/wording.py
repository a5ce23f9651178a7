"""A spoken sentence without its stumbles, so that verbatim and edited transcripts read alike.

Only models read the result, so it does little harm that "um" is also a German word.
"""

import re

_HESITATION = r"u+h+(?:-huh)?|u+h?m+|erm|h?mm+(?:-h?mm)?|hm|e+u+h+|äh+m?"
_BROKEN_WORD = r"(?-i:[b-df-hj-np-tv-x]|th|wh)"  # "s sort of"
_STUMBLE = re.compile(rf"(?<![\w'-])(?:{_HESITATION}|{_BROKEN_WORD})(?![\w'-]),?", re.IGNORECASE)
_STUTTER = re.compile(r"(?<![\w'-])((?:[^\W\d][\w']* ){1,3})\1+", re.IGNORECASE)  # "of the of the"
_STRAY_SPACE = re.compile(r" (?='(?:s|m|d|re|ve|ll)\b)|,? (?=[.,?!](?!\w))")  # "it 's", "so , ."


def fluent(sentence: str) -> str:
    text = _STRAY_SPACE.sub("", sentence).replace(" - ", "-")
    text = " ".join(_STUMBLE.sub("", text).split())
    text = _STRAY_SPACE.sub("", _STUTTER.sub(r"\1", text)).lstrip(".,?! ")
    return text[:1].upper() + text[1:]
