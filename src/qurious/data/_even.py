"""Split the lines that make up most of any large file, without making a string of each cell."""

import csv
from itertools import pairwise

import numpy as np

from qurious.data._grid import Block
from qurious.data._text import gather, pack

_NEWLINE = ord("\n")


def split_even(text: bytes, first: int, delimiter: str, quote: str) -> Block | None:
    """What the `csv` module would make of `text`, which begins on line number `first`.

    Returns None unless each line is a row of the same width, with quotation marks only around
    whole cells.
    """
    text = text.replace(b"\r\n", b"\n") if b"\r" in text else text
    if delimiter in (" ", quote) or not delimiter.isascii():
        return None
    if b"\r" in text or not text.endswith(b"\n"):
        return None
    data = np.frombuffer(text, np.uint8)
    n_lines = int(np.count_nonzero(is_end := data == _NEWLINE))
    is_end |= data == ord(delimiter)
    if n_quotes := np.count_nonzero(is_quote := data == ord(quote)):
        is_end &= ~np.logical_xor.accumulate(is_quote)
    ends = np.flatnonzero(is_end)
    width, n_left = divmod(len(ends), n_lines)
    if n_left or not width or (data[ends[width - 1 :: width]] != _NEWLINE).any():
        return None
    starts: np.ndarray = np.append(0, ends[:-1] + 1)
    if n_quotes:
        is_quoted = is_quote[starts] & is_quote[ends - 1]
        if 2 * is_quoted.sum() != n_quotes:
            return None
        starts, ends = starts + is_quoted, ends - is_quoted
    starts, lengths = (each.reshape(-1, width).T for each in (starts, ends - starts))
    if lengths.max() > csv.field_size_limit():
        return None

    packed, edges = gather(data, starts, lengths), np.append(0, (lengths + 1).sum(axis=1).cumsum())
    columns = [packed[start:end] for start, end in pairwise(edges.tolist())]
    # As signed bytes, white space and all that is not ASCII come before the visible characters.
    outermost = np.minimum(*(data.view(np.int8)[at] for at in (starts, starts + lengths - 1)))
    for at in np.flatnonzero(((outermost <= ord(" ")) & (lengths > 0)).any(axis=1)):
        columns[at] = pack(columns[at][:-1].decode().split("\0"))
    numbers = np.arange(first, first + n_lines, dtype=np.int32)
    return Block(numbers, np.full_like(numbers, width), columns)
