"""A spreadsheet as a grid."""

import io
import re
import zlib
from itertools import count
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from qurious.data._grid import MAX_BYTES, MAX_CELLS, Block, Grid, check_size
from qurious.data._values import cell_text
from qurious.data._words import quoted
from qurious.errors import InputError, TooLargeError, check_choice

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, or an old xls file
_BLOCK_ROWS = 100
_DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(name: str, raw: bytes, sheet: str | None, notes: list[str]) -> Grid:
    """Read `sheet`, or else the first visible one that is not much smaller than the largest."""
    try:
        if raw.startswith(b"PK"):
            _check_extent(name, raw)
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        if sheet is not None:
            check_choice("sheet", sheet, book.sheet_names)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        titles = [sheet] if sheet else shown or book.sheet_names
        merges = b"opendocument" not in raw[:100]  # the reader has none for ODS
        pages = [book.get_sheet_by_name(title, load_merged_cells=merges) for title in titles]
    except (CalamineError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{name} cannot be read as a spreadsheet ({error}). Save it again as xlsx or CSV."
        ) from None
    largest = max(page.height * page.width for page in pages)
    check_size(name, largest)
    page = next(page for page in pages if 4 * page.height * page.width >= largest)
    notes += [f"Read sheet {quoted(page.name)}, one of {len(pages)}."] if len(pages) > 1 else []
    rows, (top, left) = page.to_python(), page.start or (0, 0)
    # A cell merged downwards, such as a class beside its samples, belongs to each of its rows.
    for (first, column), (last, _) in page.merged_cell_ranges if merges else ():
        if first >= top and 0 <= column - left < page.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]

    def block(at: int) -> Block:
        cells = [[*map(cell_text, row)] for row in rows[at : at + _BLOCK_ROWS]]
        return Block.of(name, count(top + 1 + at), cells)

    return Grid(name, map(block, range(0, len(rows), _BLOCK_ROWS)), None)


def _check_extent(name: str, raw: bytes) -> None:
    """The reader allocates a sheet's whole rectangle, and one far-off cell would abort it."""
    with ZipFile(io.BytesIO(raw)) as archive:
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:
            raise TooLargeError(f"{name} unpacks to over 1 GB. Save the sheet as CSV.")
        for member in archive.namelist():
            with archive.open(member) as xml:
                start = xml.read(4096)
                # The declared size also counts cells that are only formatted.
                if _area(_DIMENSION.findall(start)) <= MAX_CELLS:
                    continue
                filled = _FILLED_CELL.findall(start + xml.read())
            if _area(filled) > MAX_CELLS:
                raise TooLargeError(
                    f"{name} has a sheet that spans over {MAX_CELLS:,} cells, as far as "
                    f"{b''.join(filled[-1]).decode()}. Delete stray cells, or use a sample."
                )


def _area(references: list[tuple[bytes, bytes]]) -> int:
    """The number of cells from A1 to the farthest of `references`."""
    letters = max((column for column, _ in references), key=lambda c: (len(c), c), default=b"")
    width = sum((letter - ord("@")) * 26**power for power, letter in enumerate(letters[::-1]))
    return width * max((int(row) for _, row in references), default=0)
