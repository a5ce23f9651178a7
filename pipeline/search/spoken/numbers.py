"""Numbers that are written in words, as digits."""

import re
import unicodedata

from text_to_num import alpha2digit

from videograph.pipeline.talks.terms import everyday_words

_EUROPEAN = ("en", "fr", "de", "es", "it", "pt", "nl", "da")
NUMBER_LANGUAGES = ("", *_EUROPEAN)  # "" is any other. Chinese numerals are read in all of them.
_ENGLISH_SHARE = 0.3  # of its words are in the everyday list, in English and in no other language

# "a hundred and two", "three point five"
_JOINING_WORDS = {"and", "oh", "o", "point", "et", "virgule", "und", "komma", "y", "coma", "e"}
_JOINING_WORDS |= {"virgola", "vírgula", "en", "og"}
_YEAR = re.compile(r"\b(1[1-9]|20) (?:oh (?=\d\b)|(?=[1-9]\d\b))(\d+)")  # "nineteen eighty-four"
_MULTIPLE = re.compile(r"\b(\d+(?:[.,]\d+)?) (1(?:000)+)\b")  # "2.5 million"
_HAN_DIGITS = dict(zip("零一二三四五六七八九\u3007两兩", "0123456789022", strict=True))
_HAN_UNITS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "萬": 10**4}
_HAN_UNITS |= dict.fromkeys("亿億", 10**8)
_HAN_NUMBER = re.compile(f"[{''.join(_HAN_DIGITS)}{''.join(_HAN_UNITS)}]{{1,20}}")


def with_digits(text: str, language: str) -> str:
    text = _HAN_NUMBER.sub(lambda number: _han_value(number[0]), text)
    if language not in _EUROPEAN:
        return text
    # Outside English, a lone "un" or "ein" is an article.
    text = alpha2digit(unicodedata.normalize("NFC", text), language, 0 if language == "en" else 2)
    text = _MULTIPLE.sub(
        lambda parts: f"{float(parts[1].replace(',', '.')) * int(parts[2]):.0f}", text
    )
    return _YEAR.sub(lambda halves: halves[1] + halves[2].zfill(2), text)


def may_be_in_number(word: str) -> bool:
    """Whether any language might read the word, with its neighbours, as a number."""
    return word in _JOINING_WORDS or any(
        alpha2digit(word, code, 0) != word or _HAN_NUMBER.match(word) for code in _EUROPEAN
    )


def number_language(text: str, language: str) -> str:
    """Where the `language` is not known, it is English or the one that finds the most numbers."""
    if language:
        return language if language in _EUROPEAN else ""
    words = re.findall(r"\w+", text.lower())
    if sum(word in everyday_words() for word in words) >= _ENGLISH_SHARE * len(words):
        return "en"
    return max(NUMBER_LANGUAGES, key=lambda code: len(re.findall(r"\d+", with_digits(text, code))))


def _han_value(numeral: str) -> str:
    if all(character in _HAN_DIGITS for character in numeral):  # read digit by digit, as a year is
        return "".join(_HAN_DIGITS[character] for character in numeral)
    parts = [0]  # those of 三万二千 are 30000 and 2000
    for character in numeral:
        if character in _HAN_DIGITS:
            parts.append(int(_HAN_DIGITS[character]))
        else:
            unit = _HAN_UNITS[character]
            multiplier = sum(part for part in parts if part < unit) or 1
            parts = [*(part for part in parts if part >= unit), multiplier * unit]
    return str(sum(parts))
