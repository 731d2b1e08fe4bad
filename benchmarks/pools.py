"""The processor time of an active run, as the pool grows: python -m benchmarks.pools"""

import argparse
from time import process_time

import pandas as pd
from sklearn.datasets import make_classification, make_friedman1
from threadpoolctl import threadpool_limits

from benchmarks._pages import add_publish, publish
from qurious import ActiveLearner, KernelClassifier, KernelRegressor

SIZES = 200, 5_000, 100_000


def seconds(model, X, y, n_labels):
    began = process_time()
    ActiveLearner(model, random_state=0).fit(X, y, max_labels=n_labels)
    return process_time() - began


def row(n_rows):
    classes = make_classification(n_rows, 20, n_informative=6, n_classes=3, random_state=1)
    numbers = make_friedman1(n_rows, 10, noise=1, random_state=1)
    return {
        "Three classes, 60 labels": seconds(KernelClassifier(), *classes, 60),
        "Three classes, 150 labels": seconds(KernelClassifier(), *classes, 150),
        "Regression, 60 labels": seconds(KernelRegressor(), *numbers, 60),
    }


if __name__ == "__main__":
    add_publish(parser := argparse.ArgumentParser(description=__doc__))
    parser.parse_args()
    with threadpool_limits(1):
        row(30)  # loads the compiled kernels
        table = pd.DataFrame({size: row(size) for size in SIZES}).T
    publish("labels", "pools", table.rename_axis("Rows"))
