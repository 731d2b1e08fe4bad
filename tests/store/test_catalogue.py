"""A check of the table itself, since some of its classes stand only in rare files."""

from dataclasses import is_dataclass

from sklearn.base import BaseEstimator

from qurious.store._catalogue import CATALOGUE


def test_every_tag_names_a_class_of_its_own():
    classes = [stored.cls for stored in CATALOGUE.values()]
    assert len(set(classes)) == len(classes)
    assert all(is_dataclass(cls) or issubclass(cls, BaseEstimator) for cls in classes)
