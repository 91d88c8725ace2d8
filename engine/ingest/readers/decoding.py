"""From bytes to text."""

import re
from itertools import islice

from engine.errors import Refusal
from engine.ingest.readers.raw_table import Remark, Upload, not_a_table

CODE_PAGES = {
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp932": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}
ENCODINGS = {"utf-8": "UTF-8", "utf-16": "UTF-16", **CODE_PAGES}
OTHER_UNICODE = ("utf-8-sig", "utf-16-le", "utf-16-be", "utf-32")
HEAD_BYTES = 4_000
MOST_WORDS = 20_000
FROM_ACCENT = re.compile(rb"[\x80-\xff][^\x00-\x2f;]*")
LETTERS = re.compile(rb"[A-Za-z]*\Z")


def find_encoding(content: bytes) -> str | None:
    """Detect a text's encoding; None for what is no text."""
    import chardet

    sample = content[:HEAD_BYTES]
    if sample.count(0) < len(sample) / 10:
        if content.isascii():
            return "utf-8"
        # A table's figures would drown out the few words that show its language.
        found = islice(FROM_ACCENT.finditer(content), MOST_WORDS)
        words = (
            LETTERS.findall(content, max(m.start() - 20, 0), m.start())[0] + m[0] for m in found
        )
        sample = b" ".join(dict.fromkeys(words))
    among = [*ENCODINGS, *OTHER_UNICODE]
    return chardet.detect(sample, include_encodings=among, compat_names=False)["encoding"]


def decode(upload: Upload, chosen: str | None) -> tuple[str, str]:
    """Give a file's text and its encoding: the chosen one, or else that which is detected."""
    encoding = chosen or find_encoding(upload.content)
    if encoding is None:
        raise not_a_table(upload)
    try:
        return upload.content.decode(encoding), encoding
    except LookupError:
        raise Refusal(
            f"The encoding must be one such as utf-8 or cp1252; got {encoding}."
        ) from None
    except UnicodeError as error:
        line = upload.content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Refusal(
            f"{upload.name} cannot be read with the encoding {encoding}: see line {line}. "
            "If it is a table in text, save it as UTF-8 or choose its encoding."
        ) from None


def encoding_remarks(encoding: str | None, chosen: str | None) -> tuple[Remark, ...]:
    """Tell of a code page that was detected: unlike Unicode, it is only the likeliest."""
    if chosen or encoding not in CODE_PAGES:
        return ()
    note = f"The text was read as {CODE_PAGES[encoding]} ({encoding})."
    return (Remark(note, "If letters look wrong, choose its encoding."),)
