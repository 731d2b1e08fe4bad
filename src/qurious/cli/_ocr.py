"""`qurious ocr`."""

from typing import Annotated

from typer import Argument, Exit, Option

from qurious.cli import _options as shared
from qurious.cli._terminal import note, say, show


def ocr(
    images: Annotated[
        list[str], Argument(metavar="IMAGE...", help="Image files, or folders of them.")
    ],
    model: Annotated[
        str | None,
        Option(
            metavar="FILE", help="A model from `qurious learn FOLDER`, or the name digits or paper."
        ),
    ] = None,
    device: Annotated[
        str | None,
        Option(metavar="NAME", help="What runs the circuits. Default: the model's, or simulator."),
    ] = None,
    shots: Annotated[int | None, shared.count("Shots per circuit. Default: the device's.")] = None,
    no_mitigation: shared.NoMitigation = False,
    seed: Annotated[
        int, shared.count("Fixes simulated shots. A model file keeps its own.", least=0)
    ] = 0,
    as_json: shared.Json = False,
    *,
    budget: shared.Limits,
) -> None:
    """Read the characters in images, and print a line for each line of text.

    The default model reads the ten digits, printed or handwritten, and prints ? for any other
    mark. `--model paper` is the NMR paper's reader of sixes and nines, which a device of four
    qubits gets by default. If an image cannot be read, the others still are, and the exit status
    is 2.
    """
    from qurious.workflows.reading import Page, read_images

    n_pages = n_unknown = 0

    def on_page(page: Page) -> None:
        nonlocal n_pages, n_unknown
        n_pages += 1
        n_unknown += page.labels.count(None)
        if not as_json:
            show("\n".join(page.lines))

    reading = read_images(
        images,
        model,
        device=device,
        shots=shots,
        mitigation=not no_mitigation,
        budget=budget,
        seed=seed,
        keep_pages=as_json,
        on_page=on_page,
        on_error=lambda message: say(f"Error: {message}"),
    )
    if n_pages and as_json:
        show(reading.to_dict())
    elif n_pages:
        if model is None and reading.model == "paper":
            note("this device has too few qubits for ten digits, so only 6 and 9 are read.")
        if n_unknown:
            note(f"? stands for a mark that is none of the model's classes ({n_unknown:,} in all).")
        cost = reading.cost
        say(f"Spent {cost.circuits:,} circuits and {cost.shots:,} shots on the {reading.device}.")
    if reading.errors:
        raise Exit(2)
