"""The languages that Whisper knows, by the names that people, files and containers give them."""

import re

from videograph.data.errors import InputError

# Whisper's code, any other code of ISO 639-1, those of ISO 639-2, and the name in English.
_TABLE = """
af/afr/afrikaans am/amh/amharic ar/ara/arabic as/asm/assamese az/aze/azerbaijani ba/bak/bashkir
be/bel/belarusian bg/bul/bulgarian bn/ben/bengali bo/bod/tib/tibetan br/bre/breton bs/bos/bosnian
ca/cat/catalan cs/ces/cze/czech cy/cym/wel/welsh da/dan/danish de/deu/ger/german el/ell/gre/greek
en/eng/english es/spa/spanish et/est/estonian eu/eus/baq/basque fa/fas/per/persian fi/fin/finnish
fo/fao/faroese fr/fra/fre/french gl/glg/galician gu/guj/gujarati ha/hau/hausa haw/hawaiian
he/iw/heb/hebrew hi/hin/hindi hr/hrv/croatian ht/hat/haitian hu/hun/hungarian hy/hye/arm/armenian
id/ind/indonesian is/isl/ice/icelandic it/ita/italian ja/jpn/japanese jw/jv/jav/javanese
ka/kat/geo/georgian kk/kaz/kazakh km/khm/khmer kn/kan/kannada ko/kor/korean la/lat/latin
lb/ltz/luxembourgish ln/lin/lingala lo/lao lt/lit/lithuanian lv/lav/latvian mg/mlg/malagasy
mi/mri/mao/maori mk/mkd/mac/macedonian ml/mal/malayalam mn/mon/mongolian mr/mar/marathi
ms/msa/may/malay mt/mlt/maltese my/mya/bur/burmese ne/nep/nepali nl/nld/dut/dutch nn/nno/nynorsk
no/nb/nor/nob/norwegian oc/oci/occitan pa/pan/punjabi pl/pol/polish ps/pus/pashto pt/por/portuguese
ro/ron/rum/romanian ru/rus/russian sa/san/sanskrit sd/snd/sindhi si/sin/sinhala sk/slk/slo/slovak
sl/slv/slovenian sn/sna/shona so/som/somali sq/sqi/alb/albanian sr/srp/serbian su/sun/sundanese
sv/swe/swedish sw/swa/swahili ta/tam/tamil te/tel/telugu tg/tgk/tajik th/tha/thai tk/tuk/turkmen
tl/tgl/fil/tagalog tr/tur/turkish tt/tat/tatar uk/ukr/ukrainian ur/urd/urdu uz/uzb/uzbek
vi/vie/vietnamese yi/yid/yiddish yo/yor/yoruba zh/zho/chi/chinese
"""
_NAMES = [row.split("/") for row in _TABLE.split()]
_CODE_OF_NAME = {name: names[0] for names in _NAMES for name in names}


def language_code(name: str) -> str:
    """Gives "en" for en, eng, en-GB or English, and "" for what is no known language."""
    return _CODE_OF_NAME.get(re.split("[-_]", name.strip().lower())[0], "")


def three_letter_code(code: str) -> str:
    """As MP4 wants it."""
    names = next((names for names in _NAMES if names[0] == code), [])
    return next((name for name in names if len(name) == 3), "und")


def parse_language(text: str) -> str:
    """Reads --language. "" leaves the language to be detected."""
    code = language_code(text)
    if not code and text not in ("", "auto"):
        raise InputError(
            f"--language {text!r:.40} is not one that Whisper knows; "
            "give a code such as en, fr or zh, or leave it out"
        )
    return code
