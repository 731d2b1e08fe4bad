"""Character recognition: clean, segment, extract features, classify."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path

from qurious.data.images import Character, blank_error, list_images
from qurious.devices import Budget, Device, Ledger
from qurious.errors import InputError
from qurious.workflows._catalogue import device_options
from qurious.workflows._unfinished import resumable
from qurious.workflows.reading._readers import Reader, choose_reader
from qurious.workflows.reading._result import Page, Reading


def read_images(
    sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    model: str | os.PathLike[str] | None = None,
    *,
    device: str | Device | None = None,
    shots: int | None = None,
    mitigation: bool = True,
    budget: Budget | None = None,
    seed: int = 0,
    keep_pages: bool = True,
    on_page: Callable[[Page], object] = lambda page: None,
    on_error: Callable[[str], object] = lambda message: None,
) -> Reading:
    """Read image files, and the images in folders.

    `model` is a model file, "digits" for all ten digits, or "paper" for the NMR paper's reader of
    sixes and nines. None is "digits", or "paper" on a device of four qubits. A model file runs on
    the device that it was saved with, unless `device` is given. A mark that is none of the model's
    classes has the label None, and is a "?" in the text.

    A file that cannot be read gets a message in `errors`, and the rest are still read. `on_page`
    and `on_error` hear of each as it comes. Without `keep_pages` only `on_page` sees a page, so
    memory does not grow. A paid device needs a `budget`, and if the call is interrupted, the same
    call collects its jobs.
    """
    pages: list[Page] = []
    errors: list[str] = []

    def fail(error: InputError) -> None:
        errors.append(str(error))
        on_error(str(error))

    options = device_options(shots, mitigation)
    given = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    with Ledger(budget) as ledger, ExitStack() as stack:
        reader = choose_reader(model, device, options, seed)
        stack.enter_context(resumable(reader.device, reader.name, *map(os.path.realpath, given)))
        are_words = all(len(name) > 1 for name in reader.classes)
        for path in _paths(given, fail):
            for characters in _pages(path, reader, fail):
                labels, confidences = reader.classify(characters)
                found = tuple(characters), tuple(labels), tuple(confidences.tolist())
                on_page(page := Page(path, characters[0].page, *found, are_words))
                if keep_pages:
                    pages.append(page)
    return Reading(tuple(pages), tuple(errors), reader.device.description, ledger.cost, reader.name)


def _paths(
    sources: Iterable[str | os.PathLike[str]], fail: Callable[[InputError], None]
) -> Iterator[Path]:
    for source in sources:
        try:
            yield from list_images(source).paths
        except InputError as error:
            fail(error)


def _pages(
    path: Path, reader: Reader, fail: Callable[[InputError], None]
) -> Iterator[list[Character]]:
    """The pages that have writing. A scan's blank backs are no fault, unless all are blank."""
    blank = True
    try:
        for characters in filter(None, reader.cut(path)):
            blank = False
            yield characters
        if blank:
            raise blank_error(path)
    except InputError as error:
        fail(error)
