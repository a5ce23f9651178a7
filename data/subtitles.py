"""Subtitles as timed cues of plain text. pysubs2 parses them.

Formats are told apart here, by their content, because pysubs2's own guess takes any line with two
times in it for SubRip, and then drops the text on that line.
"""

import html
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pysubs2 import SSAEvent


@dataclass(frozen=True)
class Cue:
    start_seconds: float
    end_seconds: float
    text: str  # on one line, with no markup


@dataclass(frozen=True)
class SubtitleFormat:
    name: str
    suffixes: tuple[str, ...]
    signature: str = ""  # a pattern that its text matches, where ^ is the start of any line
    parser: str = ""  # pysubs2's name for it; a format without one is refused


_CLOCK = r"\d+:\d\d:\d\d"
_ARROW_TIMING = r"-?\d[\d:.,]* *--> *\d[\d:.,]*"
_SBV_TIMING = rf"{_CLOCK}\.\d+,{_CLOCK}\.\d+$"
_TIMING_LINE = re.compile(f"{_ARROW_TIMING}|{_SBV_TIMING}")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|\{\\[^{}]*\}")
_WORD_TIME = re.compile(r"<[\d:]+\.\d+>")  # WebVTT can time each word of a cue
_WEBVTT_NON_CUE = re.compile(r"(?<=\n\n)(?:NOTE|STYLE|REGION)(?: .*)?$(?:\n.+)*", re.MULTILINE)

# The first signature that matches decides.
FORMATS = (
    SubtitleFormat("WebVTT", (".vtt",), r"\AWEBVTT\b", "vtt"),
    SubtitleFormat("SubStation Alpha", (".ssa",), r"^\[V4 Styles\]", "ssa"),
    SubtitleFormat("ASS", (".ass",), r"^\[(Script Info|V4\+ Styles|Events)\]$", "ass"),
    SubtitleFormat("TTML", (".ttml", ".dfxp", ".itt"), r"\A<[\s\S]*w3\.org/ns/ttml", "ttml"),
    SubtitleFormat("SubRip", (".srt",), f"^{_ARROW_TIMING}", "srt"),
    SubtitleFormat("SBV or SubViewer", (".sbv",), f"^{_SBV_TIMING}", "srt"),
    SubtitleFormat("MicroDVD", (), r"\A\{\d+\}\{\d*\}", "microdvd"),
    SubtitleFormat("MPL2", (".mpl",), r"\A\[\d+\]\[\d+\]", "mpl2"),
    SubtitleFormat("TMPlayer", (), rf"\A({_CLOCK}:.+\n+)+\Z", "tmp"),
    SubtitleFormat("SAMI", (".smi", ".sami"), r"\A<SAMI\b"),
    SubtitleFormat("Scenarist", (".scc",), r"\AScenarist_SCC"),
    SubtitleFormat("MacCaption", (".mcc",), r"\AFile Format=MacCaption"),
    SubtitleFormat("LRC", (".lrc",), r"\A\[(\d+:\d\d\.\d+|(ar|ti|al):.*)\]"),
    SubtitleFormat("Whisper's printed output", (), r"^\[[\d:.]+ --?> [\d:.]+\]"),
    SubtitleFormat("a table of cues", (), r"\Astart[\t,]end[\t,]"),
    SubtitleFormat("XML or HTML", (".xml", ".usf", ".rt"), r"\A<(\?xml|!DOCTYPE|tt\b|html\b)"),
    SubtitleFormat("JSON", (".json", ".json3"), r'\A(\[\s*)?\{\s*"'),
    SubtitleFormat("Rich Text", (".rtf",), r"\A\{\\rtf"),
    SubtitleFormat("EBU or Spruce STL", (".stl",)),
    SubtitleFormat("VobSub", (".idx", ".sub")),
    SubtitleFormat("PGS", (".sup",)),
    SubtitleFormat("JACOsub", (".jss",)),
)


def format_of_text(text: str) -> SubtitleFormat | None:
    text = _trim_lines(text)
    flags = re.MULTILINE | re.IGNORECASE
    return next((f for f in FORMATS if f.signature and re.search(f.signature, text, flags)), None)


def format_of_suffix(suffix: str) -> SubtitleFormat | None:
    return next((f for f in FORMATS if suffix.lower() in f.suffixes), None)


def parse_cues(text: str, parser: str) -> list[Cue]:
    """The cues that have text, in order of time. Raises ValueError if any cannot be read."""
    text = _trim_lines(text)
    if parser in ("srt", "vtt"):
        timed_lines = _parse_blocks(text, parser)
    else:
        events = _parse(text, parser)
        # pysubs2 passes over the paragraphs of a <div> that is inside another.
        if parser == "ttml" and len(events) < len(re.findall(r"<(?:\w+:)?p\s[^>]*begin=", text)):
            raise ValueError("its <div> elements are nested")
        timed_lines = [(event, [event.plaintext]) for event in events if event.is_text]
    cues = (
        Cue(event.start / 1000, event.end / 1000, " ".join(" ".join(lines).split()))
        for event, lines in timed_lines
    )
    distinct = dict.fromkeys(cue for cue in cues if cue.text)  # ASS repeats a cue for each layer
    return sorted(distinct, key=lambda cue: cue.start_seconds)


def _trim_lines(text: str) -> str:
    return "\n".join(line.strip() for line in text.strip().splitlines()) + "\n"


def _parse(text: str, parser: str) -> list["SSAEvent"]:
    import pysubs2

    try:
        return pysubs2.SSAFile.from_string(text, parser, keep_html_tags=True).events
    except KeyError as error:
        raise ValueError(f"a cue has no {error}") from error
    except (pysubs2.Pysubs2Error, NotImplementedError, SyntaxError) as error:  # the last is XML's
        raise ValueError(str(error).rstrip(".")) from error


def _parse_blocks(text: str, parser: str) -> list[tuple["SSAEvent", list[str]]]:
    """SubRip, WebVTT and SBV, where a cue is a line of times and then lines of text."""
    is_rolling = bool(_WORD_TIME.search(text)) and "<c>" in text
    if parser == "vtt":
        text = _WEBVTT_NON_CUE.sub("", _WORD_TIME.sub("", text))
    timed_lines, last_line = [], ""
    for timing, *body in _blocks(text):
        # pysubs2 drops a final number as the next cue's counter, so it is given one to drop.
        events = _parse("\n".join([timing, *body, "", "0"]), parser)
        if len(events) != 1 or events[0].end < events[0].start:
            raise ValueError(f"the times {timing!r} are not valid")
        markup_free = _MARKUP.sub("", events[0].text).replace("[br]", " ").replace(r"\h", " ")
        lines = [line.strip() for line in html.unescape(markup_free).split(r"\N") if line.strip()]
        # YouTube's automatic captions scroll: each cue starts with the last line of the one before.
        is_repeat = is_rolling and lines[:1] == [last_line]
        timed_lines.append((events[0], lines[1:] if is_repeat else lines))
        last_line = lines[-1] if lines else ""
    return timed_lines


def _blocks(text: str) -> list[list[str]]:
    """Each cue's timing line and text. pysubs2 would add a cue's name to the cue before it."""
    blocks: list[list[str]] = [[]]  # the first one collects the file's header
    for line in text.splitlines():
        previous = blocks[-1]
        if _TIMING_LINE.match(line):
            if previous and (previous[-1].isdigit() or previous[-2:-1] == [""]):
                previous.pop()  # this cue's number or name
            blocks.append([line])
        elif re.match(r"[\d:.,]{8,} *[-\N{EN DASH}\N{EM DASH}]+ *>", line):
            raise ValueError(f"the times {line!r} are not valid")
        else:
            previous.append(line)
    return blocks[1:]
