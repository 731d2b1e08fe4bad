"""The catalogue is a table that developers edit, so these tests edit it as they would."""

from dataclasses import dataclass, is_dataclass

import pytest
from sklearn.base import BaseEstimator

import qurious.models
from qurious import load, save
from qurious.errors import InputError
from qurious.store._catalogue import CATALOGUE, Stored, added, dropped, renamed


class First(BaseEstimator):
    def __init__(self, size=1, unused=None):
        self.size, self.unused = size, unused


class Second(BaseEstimator):
    def __init__(self, width=1, robust=True):
        self.width, self.robust = width, robust


@dataclass(frozen=True)
class Third:
    width: int
    robust: bool


STEPS = (
    renamed("size", "width"),
    dropped("unused"),
    added("robust", False),
    renamed("mean_", "centre_"),
    added("spread_", [1.0]),
)


@pytest.fixture
def catalogue(monkeypatch):
    def enter(cls, *migrations):
        monkeypatch.setattr(qurious.models, cls.__name__, cls, raising=False)
        monkeypatch.setitem(CATALOGUE, "Example", Stored(f"models.{cls.__name__}", *migrations))

    return enter


def test_every_tag_names_a_class_of_its_own():
    classes = [stored.cls for stored in CATALOGUE.values()]
    assert len(set(classes)) == len(classes)
    assert all(is_dataclass(cls) or issubclass(cls, BaseEstimator) for cls in classes)


@pytest.mark.parametrize("is_fitted", [True, False])
def test_an_old_file_follows_renames_additions_and_removals(catalogue, tmp_path, is_fitted):
    catalogue(First)
    old = First(size=3)
    vars(old).update({"mean_": 0.5} if is_fitted else {})
    save(old, tmp_path / "old")
    catalogue(Second, *STEPS)
    new = load(tmp_path / "old")
    fitted = {"centre_": 0.5, "spread_": [1.0]} if is_fitted else {}
    assert (type(new), vars(new)) == (Second, {"width": 3, "robust": False, **fitted})


def test_only_later_migrations_are_applied(catalogue, tmp_path):
    def double(state):
        state["width"] *= 2

    catalogue(Second, double)
    save(Second(width=3), tmp_path / "file")
    catalogue(Third, double, double)
    assert load(tmp_path / "file") == Third(6, True)
    catalogue(Second)
    with pytest.raises(InputError, match=r"newer form of 'Example'.*upgrade"):
        load(tmp_path / "file")
