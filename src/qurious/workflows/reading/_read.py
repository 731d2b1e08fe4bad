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
    """Read the characters in image files, and in the images in folders.

    Parameters
    ----------
    sources
        A file or a folder, or several.
    model
        A model file from `qurious learn FOLDER`, "digits" for the ten digits, or "paper" for the
        NMR paper's reader of sixes and nines. None is "digits", or "paper" on a device of four
        qubits. A mark that is none of the model's classes has the label None, and "?" as its text.
    device
        What runs the circuits. The default is a model file's own device, or else the simulator.
    shots
        The shots for each circuit, in place of the device's own.
    mitigation
        False leaves the device's noise uncorrected.
    budget
        A limit on the cost, which a paid device needs. If the call is interrupted, the same call
        collects the jobs that it left.
    seed
        Fixes simulated shots. A model file keeps its own seed.
    keep_pages
        With False, only `on_page` sees each page, so that memory does not grow in a long job.
    on_page, on_error
        Called with each `Page` as it is read, and with the message for each file that is not.

    Returns
    -------
    Reading
        A file that is blank, damaged or too large gets a message in its `errors`, and the other
        files are still read.

    Raises
    ------
    InputError
        If the model file cannot be read, or was not trained on characters.

    Notes
    -----
    "digits" is a `KernelClassifier` that encodes a character's 80 leading principal components in
    16 registers of 5 qubits, and compares that state with 2,000 landmarks. A character costs 16
    circuits on the exact simulator, and 80 or more on a sampled device. A mark is unknown if it is
    as small as a comma, if the model takes it for no digit, if it is an O or an l that touches
    no digit, or if it is a stroke that leans far more than the print around it.

    "paper" is the four-qubit support vector machine of Li, Liu, Xu and Du, on the two features of
    `qurious.data.images.paper_vectors`. It takes two circuits for its kernel, and then one for
    each character. Its confidence is the size of a coherence, and not a probability.

    Both simulate the ten-digit model to cut touching digits apart, and "paper" does so to set
    other marks aside. That costs nothing on the device, which then reads what is left.

    Examples
    --------
    >>> from PIL import Image, ImageDraw
    >>> page = Image.new("L", (260, 80), "white")
    >>> ImageDraw.Draw(page).text((20, 10), "2718 28", font_size=48)
    >>> page.save("page.png")
    >>> read_images("page.png").text
    '2718 28'
    """
    pages: list[Page] = []
    errors: list[str] = []

    def fail(error: InputError) -> None:
        errors.append(str(error))
        on_error(str(error))

    options = device_options(shots, mitigation, budget)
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
