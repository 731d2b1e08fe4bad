"""The rows that every contender takes."""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import train_test_split


def split(rows: int) -> list:
    X, y = load_breast_cancer(return_X_y=True)
    return train_test_split(X, y, train_size=rows, test_size=200, stratify=y, random_state=0)


def results(values, y_test) -> dict:
    return {"values": values, "accuracy": ((values > 0) == y_test).mean()}
