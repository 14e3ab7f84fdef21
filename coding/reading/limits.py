"""The sizes past which a file is refused. Five million crash narratives take about 2 GB."""

from coding.errors import Refusal

FILE_BYTES = 20 * 10**9
WORKBOOK_BYTES = 10**9  # Unpacked. A workbook is the one format that is held in memory whole.
CODEBOOK_BYTES = 5 * 10**6
ROW_CHARACTERS = 1_000_000
COLUMNS = 5_000
ID_CHARACTERS = 200
PROBLEMS = 1_000_000
# Real tables shrink 3 to 50 times. Small files may shrink more: they do no harm.
PACKING = 500
PACKING_FREE_BYTES = 32 * 10**6


def check_size(name: str, size: int, limit: int | None = None) -> None:
    limit = limit or FILE_BYTES
    if size > limit:
        raise Refusal(
            f"{name} holds more than the limit of {limit / 10**9:g} GB. "
            "Split it and import the parts one by one."
        )


def check_unpacked(name: str, packed: int, unpacked: int, limit: int | None = None) -> None:
    check_size(name, unpacked, limit)
    if unpacked > max(PACKING_FREE_BYTES, PACKING * packed):
        raise Refusal(
            f"{name} unpacks to more than {PACKING} times its size, which is the limit. "
            "If it is sound, import it unpacked."
        )
