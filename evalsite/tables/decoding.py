"""From bytes to text, in the encoding that chardet finds."""

import codecs
from collections.abc import Iterator

import chardet

from evalsite.errors import UserError

_WESTERN = "cp1252"
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", _WESTERN),
    *("cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "big5", "cp932", "cp949"),
)
# A few sentences score above this. A name or two score below it, and are often misjudged.
_SURE = 0.15
_ADVICE = 'Save the file as UTF-8: in Excel, as "CSV UTF-8" or as a workbook.'


def decoded(blocks: Iterator[bytes], name: str) -> Iterator[str]:
    """Without a byte-order mark."""
    encoding, decoder, line = "", codecs.getincrementaldecoder("ascii")(), 1
    try:
        for block in blocks:
            # The first block that is not ASCII is the first that can tell encodings apart.
            if not encoding and not block.isascii():
                encoding = _encoding(block, name)
                decoder = codecs.getincrementaldecoder(encoding)()
            yield (text := decoder.decode(block))
            line += text.count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        raise UserError(
            f"Line {line:,} of {name} is not {encoding}, as the rest is. {_ADVICE}"
        ) from error


def _encoding(block: bytes, name: str) -> str:
    found = chardet.detect(block, max_bytes=len(block), include_encodings=_CANDIDATES)
    if (encoding := found["encoding"]) is None:
        raise UserError(f"{name} is not text. Save it as CSV (UTF-8), XLSX or JSON.")
    if found["confidence"] >= _SURE:
        return encoding
    if block.decode(encoding, "replace") != block.decode(_WESTERN, "replace"):
        raise UserError(
            f"The encoding of {name} is ambiguous: it is not UTF-8, and has too little text to "
            f"tell {encoding} from other code pages. {_ADVICE}"
        )
    return _WESTERN
