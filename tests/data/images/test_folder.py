import shutil

import pytest
from pages import printed, write_folder
from PIL import Image

from qurious.data import load_dataset
from qurious.data.images import list_images
from qurious.errors import InputError


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "digits", (0, 1), 3)


def test_stray_and_bad_files_are_left_out_and_named(folder):
    for name in [".DS_Store", "0/Thumbs.db", "0/._1.png", "notes.txt", "1/broken.png"]:
        (folder / name).write_text("not an image")
    Image.new("L", (28, 28)).save(folder / "0/blank.png")
    (folder / "empty").mkdir()
    (folder / "1/loop").symlink_to(folder)
    data = load_dataset(folder)
    assert data.y.tolist() == list("000111")
    assert [path.parent.name for path in data.paths] == list("000111")
    assert len(data.notes) == 3
    for note, name in zip(data.notes, ["blank.png", "broken.png", "notes.txt"], strict=True):
        assert name in note


def test_loose_images_are_unlabelled_and_deeper_ones_take_the_first_folder(folder):
    (folder / "1/writer").mkdir()
    for name in ["p10.PNG", "p2.jpeg", "1/writer/a.tif"]:
        printed("1").save(folder / name)
    assert list_images(folder).labels == (*"0001111", "", "")
    data = load_dataset(folder)
    assert [path.name for path in data.paths[-2:]] == ["p2.jpeg", "p10.PNG"]
    assert data.labelled.tolist() == [True] * 7 + [False] * 2


def test_learning_needs_two_classes_and_labelling_needs_none(folder):
    with pytest.raises(InputError, match="two classes or more, but it has none"):
        load_dataset(folder / "0")
    data = load_dataset(folder / "0", require_labels=False)
    assert data.features()[0].shape == (3, 200)
    assert not data.labelled.any()


def test_a_folder_hides_a_built_in_set_only_if_it_has_images(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    assert len(load_dataset("digits")) == 6
    shutil.rmtree(folder)
    folder.mkdir()
    assert len(load_dataset("digits")) == 1797
    with pytest.raises(InputError, match="must hold images"):
        load_dataset(folder)
