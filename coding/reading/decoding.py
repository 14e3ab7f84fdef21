"""Turns a stream of bytes into blocks of whole lines."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

lazy import charset_normalizer

from coding.errors import Refusal
from coding.reading import limits

BLOCK_BYTES = 4 * 2**20
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
# Nearly any bytes are valid Windows-1252. These are what UTF-8 and other alphabets look like in it.
GARBLED = re.compile("â€|Ã[\xa0-\xbf]|[\xc0-\xff]{4}")


def text_blocks(stream: IO[bytes], name: str) -> Iterator[str]:
    """Blocks that end with a line break, in which every line break is a line feed."""
    rest, lines = "", 0
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        for text in _decoded(stream):
            text = rest + newlines.decode(text)
            end = text.rfind("\n") + 1
            block, rest = text[:end], text[end:]
            if block:
                lines += block.count("\n")
                yield block
            if len(rest) > limits.ROW_CHARACTERS:
                raise Refusal(
                    f"{name}, line {lines + 1}: "
                    f"It is longer than the limit of {limits.ROW_CHARACTERS:,} characters."
                )
    except UnicodeError:
        raise Refusal(
            f"{name} is not text in one of UTF-8, UTF-16 or Windows-1252, or it mixes them"
            f"{f' after line {lines}' if lines else ''}. Save it as UTF-8."
        ) from None
    if rest.strip("\x1a"):  # Old Windows tools end a file with this mark.
        yield rest + "\n"


def _decoded(stream: IO[bytes]) -> Iterator[str]:
    encoding, decoder = "", None
    while block := stream.read(BLOCK_BYTES):
        if decoder is None:
            if block.isascii():  # It is the same in either encoding, so it decides nothing.
                yield block.decode("ascii")
                continue
            block += stream.readline(limits.ROW_CHARACTERS)
            block += stream.read(len(block) % 2 if b"\0" in block else 0)
            matches = charset_normalizer.from_bytes(block, cp_isolation=ENCODINGS, threshold=100)
            valid = {*match.could_be_from_charset for match in matches}
            encoding = next((name for name in ENCODINGS if name in valid), "ascii")
            decoder = codecs.getincrementaldecoder(encoding.replace("utf_8", "utf_8_sig"))()
        text = decoder.decode(block)
        if encoding == "cp1252" and GARBLED.search(text):
            raise UnicodeError
        yield text
    if decoder:
        yield decoder.decode(b"", final=True)
