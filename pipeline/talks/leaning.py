"""Which sentences make no sense as the opening of a piece, since they lean on the one before."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class _Openers:
    """Patterns for the first words of a sentence, in one language."""

    fillers: str  # passed over: "So, okay, ..."
    leaning: str  # conjunctions, and words that point back


_SPACED = {
    "en": _Openers(
        r"so|okay|ok|well|yeah|yes|no|oh|right|alright|now|like|actually|basically|i mean|you know"
        r"|i think|i guess|and(?=,? (?:now|today|next|finally|welcome|i|we|you|the|if|when|in)\b)",
        r"and|but|or|because|'?cause|cuz|which|whereas|then|also|therefore|thus|hence|however"
        r"|otherwise|instead|plus|exactly|for (?:example|instance)|in (?:that|this) case"
        r"|in other words|on the other hand|(?:the )?(?:same|other)|another|that|those|these|they"
        r"|their|he|his|she|her|its|it(?!(?:'s| is) (?:time|important|possible|good to))"
        r"|this(?! (?:talk|lecture|lesson|video|course|session|meeting|week|morning|year)\b)",
    ),
    "fr": _Openers(
        r"alors|bon|ben|donc|oui|non|voilà|en fait",
        r"et|mais|ou|car|parce|puis|ensuite|sinon|pourtant|cependant|par (?:exemple|contre)|du coup"
        r"|ça|cela|ceci|c'est|ce qui|cel(?:ui|le|les)|ceux|ces|cette|ils|elles?"
        r"|il(?! (?:y|faut|s'agit|existe)\b)",
    ),
    "de": _Openers(
        r"also|ja|nein|gut|okay|so|nun|genau",
        r"und|aber|oder|denn|weil|dann|deshalb|deswegen|daher|darum|damit|dabei|dadurch|dafür|dazu"
        r"|danach|trotzdem|außerdem|sonst|sondern|zum beispiel|dies(?:e[mnrs]?)?|er"
        r"|das (?:ist|sind|war|heißt|bedeutet|hat|kann|macht)",
    ),
    "es": _Openers(
        r"bueno|pues|sí|vale|entonces",
        r"y|pero|o|porque|además|también|sin embargo|por (?:eso|ejemplo|lo tanto)|es[aeot]o?s?"
        r"|él|ell[ao]s?",
    ),
    "it": _Openers(
        r"allora|bene|sì|quindi", r"e|ma|o|però|poi|anche|infatti|cioè|quest[aeio]|lui|lei|loro"
    ),
    "pt": _Openers(
        r"bom|então|sim", r"e|mas|ou|porque|também|por (?:isso|exemplo)|is[st]o|ess[ae]s?|el[ae]s?"
    ),
    "nl": _Openers(r"dus|nou|ja|goed", r"en|maar|of|want|omdat|dan|daarom|dat|die|dit|deze|hij"),
    "ru": _Openers(r"ну|так|да|итак", r"и|но|или|потому|поэтому|тогда|например|это|он[аио]?"),
}
_UNSPACED = re.compile(
    "所以|但是|可是|不过|而且|然后|因为|因此|于是|并且|另外|比如|例如|也就是|[这那這](?!么|麼|节|堂|次)|[它他她]"
    "|そして|しかし|でも|だから|なので|つまり|例えば|また|[そこ][れの]"
)
_PATTERNS = {
    language: re.compile(
        rf"(?:(?:{openers.fillers})\b\W+)*+(?:{openers.leaning})\b(?!-)", re.IGNORECASE
    )
    for language, openers in _SPACED.items()
}
_SENTENCE_END = re.compile(r"[.?!…。\uff1f\uff01؟।]\W*$")
_RUN_ON_SECONDS = 0.3  # with a shorter pause and no full stop, a sentence continues the last one


def find_leaning(
    sentences: Sequence[str], pause_before_seconds: np.ndarray, language: str
) -> np.ndarray:
    """By its first words, or in any language, by its running on from an unfinished sentence."""
    texts = [
        re.sub(r"^\W+", "", s.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")) for s in sentences
    ]
    # If the language is not known, it is the one whose openers are met most.
    patterns = [_PATTERNS[language]] if language in _PATTERNS else _PATTERNS.values()
    by_language = [[bool(p.match(text)) for text in texts] for p in (*patterns, _UNSPACED)]
    leans = np.array(max(by_language, key=sum), bool)
    is_finished = np.array([bool(_SENTENCE_END.search(text[-8:])) for text in texts], bool)
    leans[1:] |= ~is_finished[:-1] & (pause_before_seconds[1:] < _RUN_ON_SECONDS)
    leans[:1] = False  # nothing comes before it
    return leans
