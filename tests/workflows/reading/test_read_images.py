from pathlib import Path

import numpy as np
import pytest
from pages import (
    handwritten,
    mnist,
    numbers_of,
    photographed,
    printed,
    shaded,
    tilted,
    write_folder,
)
from PIL import Image, ImageDraw

from qurious import KernelClassifier, Simulator, save
from qurious.data import load_dataset
from qurious.data.images import GlyphFeatures, paper_vectors, printed_glyph
from qurious.errors import InputError
from qurious.workflows import predict
from qurious.workflows.reading import read_images


@pytest.fixture
def read(tmp_path):
    def read(image, *args, **options):
        image.save(tmp_path / "page.png")
        return read_images(tmp_path / "page.png", *args, **options)

    return read


def test_two_printed_glyphs_read_99_percent_of_the_sixes_and_nines(read):
    page, truth = handwritten(np.flatnonzero(np.isin(mnist()[1], [6, 9])).reshape(25, 40))
    reading = read(page, "paper")
    [found] = reading.pages
    assert list(map(len, found.lines)) == [40] * 25
    assert np.mean(np.array(found.labels) == list("".join(truth))) >= 0.99
    known = [k for k, label in enumerate(found.labels) if label]
    assert reading.cost.circuits == 2 + len(known)

    training = np.array([[0.987, 0.159], [0.354, 0.935]])
    alpha = np.linalg.solve(training @ training.T / 2 + np.eye(2) / 2, [1, -1])
    classical = paper_vectors([c.glyph for c in found.characters]) @ training.T @ alpha
    assert np.where(classical > 0, "6", "9")[known].tolist() == [found.labels[k] for k in known]


@pytest.mark.parametrize("font", ["STIXGeneral.ttf", "DejaVuSans-Bold.ttf", "DejaVuSerif.ttf"])
@pytest.mark.parametrize("model", [None, "paper"])
def test_print_is_read_with_its_spaces(read, font, model):
    text = "6996 69\n966 669"
    assert read(shaded(tilted(printed(text, font=font))), model).text == text


@pytest.mark.parametrize("size", [24, 48, 100])
def test_a_face_of_even_weight_is_read(read, size):
    page = Image.new("L", (4 * size, 2 * size), 255)
    ImageDraw.Draw(page).text((10, 10), "6996", font_size=size)
    assert read(page, "paper").text == "6996"


def test_the_papers_reader_calls_other_marks_unknown(read):
    reading = read(printed("3169 x96"), "paper")
    assert (reading.text, reading.cost.circuits) == ("??69 ?96", 2 + 4)


def test_shots_are_spent_and_seeded(read):
    first, again, other = (
        read(printed("6996"), "paper", shots=2000, seed=seed) for seed in (1, 1, 2)
    )
    assert first.text == "6996"
    assert first.cost.shots == 2000 * (2 + 4)
    assert first.pages[0].confidences == again.pages[0].confidences != other.pages[0].confidences


def test_a_model_reads_pages_as_it_read_its_folder(read, tmp_path):
    folder = write_folder(tmp_path / "digits", range(10), 30)
    data = load_dataset(folder)
    X, features = data.features()
    model = tmp_path / "model.qurious"
    save(KernelClassifier(random_state=0).fit(X, data.y), model, preprocessor=features)

    page, truth = handwritten(numbers_of(range(10), (5, 20)), size=60)
    labels = read(photographed(page), model).pages[0].labels
    assert np.mean(np.array(labels) == list("".join(truth))) >= 0.92

    same = read(handwritten([[int(path.stem) for path in data.paths[:30]]])[0], model)
    expected = predict(model, folder / "0").confidences
    np.testing.assert_allclose(same.pages[0].confidences, expected, atol=1e-3)


def train(path, glyphs, labels):
    features = GlyphFeatures.fit(glyphs)
    save(KernelClassifier().fit(features.transform(glyphs), labels), path, preprocessor=features)
    return path


def test_a_users_model_calls_other_marks_unknown(read, tmp_path):
    glyphs = [c.glyph for c in read(printed("6699")).pages[0].characters]
    model = train(tmp_path / "m.qurious", glyphs, list("6699"))
    [page] = read(printed("-69 6,999 6.9 74 A9x", 60), model).pages
    assert page.lines == ["?69 6?999 6?9 ?? ?9?"]
    assert (page.labels[:2], page.confidences[0]) == ((None, "6"), 0)
    assert read(printed("6996", font="DejaVuSansMono.ttf"), model).text == "6996"


def test_a_class_may_be_punctuation(read, tmp_path):
    glyphs = [c.glyph for c in read(printed("6-9-69")).pages[0].characters]
    model = train(tmp_path / "m.qurious", glyphs, list("6-9-69"))
    assert read(printed("-69 9-6"), model).text == "-69 9-6"


def test_many_examples_make_other_handwriting_less_familiar():
    X, y = mnist()
    features = GlyphFeatures.fit(X[np.isin(y, [3, 5, 7, 8]) & (np.arange(len(y)) % 500 < 100)])
    own, others = (X[numbers_of(digits, 200)] for digits in ([3, 5, 7, 8], [0, 1, 2, 4, 6, 9]))
    assert features.is_familiar(features.transform(own)).mean() > 0.96
    assert features.is_familiar(features.transform(others)).mean() < 0.45


def test_a_rare_class_of_a_large_folder_is_familiar():
    ones = [mnist()[0][k] for k in np.flatnonzero(mnist()[1] == 1)]
    glyphs = [ones[0], printed_glyph("W"), *ones, *ones]
    features = GlyphFeatures.fit(glyphs)
    X = features.transform([printed_glyph("W"), printed_glyph("O")])
    assert features.is_familiar(X).tolist() == [True, False]


def test_a_released_model_names_every_character_as_it_did(read):
    model = Path(__file__).parents[2] / "released/files/models/letters-kernel.qurious"
    assert set(read(printed("xo7.4"), model).pages[0].labels) == {"o", "x"}


def test_joined_letters_are_not_set_apart(read, tmp_path):
    glyphs = [c.glyph for c in read(printed("ay@ay@")).pages[0].characters]
    model = train(tmp_path / "m.qurious", glyphs, ["a", "y", "ry"] * 2)
    assert read(printed("a@a ya"), model).text == "arya ya"


def test_long_class_names_are_set_apart(read, tmp_path):
    glyphs = [c.glyph for c in read(printed("6699")).pages[0].characters]
    model = KernelClassifier().fit(GlyphFeatures().transform(glyphs), ["six"] * 2 + ["nine"] * 2)
    save(model, tmp_path / "model.qurious", preprocessor=GlyphFeatures())
    assert read(printed("696"), tmp_path / "model.qurious").text == "six nine six"


def test_shots_alone_keep_the_models_device(read, tmp_path):
    glyphs = [c.glyph for c in read(printed("6699")).pages[0].characters]
    model = KernelClassifier(device=Simulator(shots=64, readout_error=0.01), random_state=0)
    model.fit(GlyphFeatures().transform(glyphs), list("6699"))
    save(model, tmp_path / "model.qurious", preprocessor=GlyphFeatures())
    reading = read(printed("69"), tmp_path / "model.qurious", shots=200)
    assert reading.device == Simulator(shots=200, readout_error=0.01).description


def test_pages_need_not_be_kept(read):
    lines = []
    reading = read(
        printed("69"), "paper", keep_pages=False, on_page=lambda page: lines.extend(page.lines)
    )
    assert (lines, reading.pages, reading.cost.circuits) == (["69"], (), 4)


def test_models_for_tables_and_for_images_are_not_mixed_up(read, tmp_path):
    model, path = KernelClassifier().fit(np.eye(200)[:4], [0, 0, 1, 1]), tmp_path / "m.qurious"
    save(model, path)
    with pytest.raises(InputError, match="trained on images"):
        read(printed("6"), path)
    with pytest.raises(InputError, match="was not trained on a folder"):
        predict(path, tmp_path)
    save(model, path, preprocessor=GlyphFeatures())
    with pytest.raises(InputError, match="was trained on a folder"):
        predict(path, "iris")


def test_a_blank_page_among_written_ones_is_no_fault(tmp_path):
    more = [Image.new("L", (90, 90), 255), printed("96")]
    printed("69").save(tmp_path / "scan.tif", save_all=True, append_images=more)
    reading = read_images(tmp_path / "scan.tif")
    assert (reading.text, reading.errors) == ("69\n96", ())
    assert [page.number for page in reading.pages] == [1, 3]


def test_a_device_may_be_given_as_an_object(tmp_path):
    page = Image.new("L", (100, 80), "white")
    ImageDraw.Draw(page).text((20, 10), "69", font_size=48)
    page.save(path := tmp_path / "page.png")
    assert read_images(path, device=(device := Simulator())).text == "69"
    assert device.cost.circuits == 2 * 16  # a circuit for each register
