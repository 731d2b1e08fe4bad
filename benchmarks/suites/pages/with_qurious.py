"""From PNG files to text, with the default model on the exact simulator."""

from functools import partial

from benchmarks.suites.pages.material import timed_job
from qurious.workflows.reading import read_images


def read(folder, **options):
    """The characters of each page, without spaces."""
    reading = read_images(folder, **options)
    assert not reading.errors
    return ["".join(page.lines).replace(" ", "") for page in reading.pages]


prepare = partial(timed_job, read)
