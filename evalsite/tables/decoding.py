"""From bytes to text: Unicode, or the Windows-1252 that Excel writes in the West.

A detector cannot be trusted to tell other code pages apart in a table, where a name or two may be
all there is to go by. So a file that looks like one of them is refused.
"""

import codecs
import re
from collections.abc import Iterator

import chardet

from evalsite.errors import UserError

_WESTERN = "cp1252"
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", _WESTERN),
    *("cp1250", "cp1251", "cp1254", "cp1257", "gb18030", "big5", "cp932", "cp949"),
)
_WORD = re.compile(r"[^\W\d_]{2,}")
# What other scripts, and damaged UTF-8, turn into when they are read as Windows-1252.
_GARBLED = re.compile(
    r"[À-ÿ]{3}|(?<![A-Za-z])(?:[À-ÿ][¢-ÿ]|[¢-ªÀ-ÿ¬-¾][À-ÿ])(?![A-Za-z])"
    r"|[a-z][À-ÖØ-ÞŠŽ]|[ÂÃ][^\0-~]|[ƒˆ˜‡‚Ÿ¤¦¨¸\ufffd]|[^\0-~]†"
    # These are Icelandic too, but far more often Turkish, Romanian or Baltic letters.
    r"|[ÐÝÞðýþ]|\bß|ª[a-z]"
)


def decoded(blocks: Iterator[bytes], name: str) -> Iterator[str]:
    """Without a byte-order mark."""
    encoding, decoder, line = "", codecs.getincrementaldecoder("ascii")(), 1
    try:
        for block in blocks:
            # The first block that is not ASCII is the first that can tell encodings apart.
            if not encoding and not block.isascii():
                encoding = _encoding(block, name)
                is_unicode = encoding.startswith("utf")
                decoder = codecs.getincrementaldecoder(encoding if is_unicode else _WESTERN)()
            text = decoder.decode(block)
            if encoding and not is_unicode:
                _refuse_unless_western(text, block.decode(encoding, "replace"), name, line)
            yield text
            line += text.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        raise _ambiguous(
            name, line, error.object.decode(_WESTERN, "replace"), error.start
        ) from error


def _encoding(block: bytes, name: str) -> str:
    found = chardet.detect(block, max_bytes=len(block), include_encodings=_CANDIDATES)["encoding"]
    if found is None:
        raise UserError(f"{name} is not text. Save it as CSV (UTF-8), XLSX or JSON.")
    return found.lower()


def _refuse_unless_western(western: str, detected: str, name: str, line: int) -> None:
    """The detector's view counts on words only: a lone "£" or "½" gives it nothing to go by."""
    if western != detected:
        for one, other in ((western, detected), (detected, western)):
            known = set(_WORD.findall(other))
            if word := next((w for w in _WORD.finditer(one) if w[0] not in known), None):
                raise _ambiguous(name, line, western, word.start())
    if odd := _GARBLED.search(western):
        raise _ambiguous(name, line, western, odd.start())


def _ambiguous(name: str, first_line: int, western: str, at: int) -> UserError:
    line, near = first_line + western.count("\n", 0, at), western[max(at - 15, 0) : at + 15]
    words = [word for word in re.split(r"[\s,;]", near) if not word.isascii()]
    return UserError(
        f"Line {line:,} of {name} is not UTF-8, and its encoding is ambiguous: as Western text it "
        f"reads “{''.join(filter(str.isprintable, ' '.join(words)))}”, but it may be in another "
        'code page. Save the file as UTF-8: in Excel, as "CSV UTF-8" or as a workbook.'
    )
