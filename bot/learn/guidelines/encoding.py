"""Text that will be stored, from bytes. A legacy encoding is used only when the result reads as a language.

A general detector always names its best guess, and on a few lines that guess is often wrong.
"""

import re
from contextlib import suppress

from bot.diffs.read import decode
from bot.errors import Refused

_WESTERN_ALPHABETS = ("äöüßé", "àâçéèêëîïôùûœ", "áéíóúñüºª", "áàâãçéêíóôõúºª", "àèéìòù", "åäöé", "æøåé")
_PUNCTUATION = set("‘’“”„–—…•\xa0«»°±×§©®™€£·¿¡")


def decode_text(data: bytes, name: str) -> str:
    try:
        text = decode(data)
    except Refused:
        raise Refused(f"{name} is not text. Save it as UTF-8 text.") from None
    if b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        if "\ufffd" not in text:
            return text
    else:
        for encoding, reads_well in _ENCODINGS:
            with suppress(UnicodeDecodeError):
                if reads_well(text := data.decode(encoding)):
                    return text
    raise Refused(
        f"{name} is not UTF-8, and its encoding cannot be told for sure. Save it as UTF-8, "
        "as `iconv -f ENCODING -t UTF-8` does, and try again."
    )


def _foreign(text: str) -> list[str]:
    return [character for character in re.findall(r"[^\x00-\x7f]", text) if character not in _PUNCTUATION]


def _is_western(text: str) -> bool:
    letters = {letter.lower() for letter in _foreign(text)}
    run_together = re.search(r"[^\x00-\x7f]{4}|[À-ÿ]{3}", text.replace("\xa0", " "))
    return not run_together and any(letters <= set(alphabet) for alphabet in _WESTERN_ALPHABETS)


def _is_japanese(text: str) -> bool:
    letters = _foreign(text)
    kana = sum("ぁ" <= letter <= "ヿ" for letter in letters)
    return kana >= max(3, len(letters) / 5) and not re.search("[\ue000-\uf8ff]", text)


def _is_cyrillic(text: str) -> bool:
    letters = _foreign(text)
    commonest = sum(letter in "оеаинтсрвлкі" for letter in letters)
    odd = len(re.findall("[A-Za-z][а-я]|[а-я][A-Za-zА-Я]|[^\x00-\x7fЀ-ӿ№]", text)) - len(
        [character for character in text if character in _PUNCTUATION]
    )
    return len(letters) >= 12 and commonest >= len(letters) * 0.55 and odd <= len(letters) / 50


_ENCODINGS = (
    ("utf-8-sig", lambda text: True),
    ("cp932", _is_japanese),
    ("euc_jp", _is_japanese),
    ("cp1251", _is_cyrillic),
    ("koi8_r", _is_cyrillic),
    ("cp1252", _is_western),
)
