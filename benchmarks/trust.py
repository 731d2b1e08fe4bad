"""What the default learner gives when it stops by itself, beside logistic regression on all labels.

    python -m benchmarks.trust FOLDER [--model kernel] [--seeds 5] [--only oil-spill.csv]

The split is that of `qurious learn`. The gap is mean confidence less accuracy, and the calibration
error is the mean size of that gap within fifths of the held-out rows, by confidence.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score, roc_auc_score

from benchmarks._pages import add_publish, publish
from benchmarks._real_tables import real_tables
from qurious import ActiveLearner
from qurious.models import Scaler
from qurious.workflows import make_model, split


def scores(model, X, y):
    chances = model.predict_proba(X)
    predicted, confidence = model.classes_[chances.argmax(axis=1)], chances.max(axis=1)
    gaps = (confidence - (predicted == y))[np.argsort(confidence)]
    return 100 * pd.Series(
        {
            "Accuracy": np.mean(predicted == y),
            "Balanced accuracy": recall_score(y, predicted, labels=np.unique(y), average="macro"),
            "AUC": roc_auc_score(y, chances[:, 1]) if len(set(y)) == 2 else np.nan,
            "Gap": gaps.mean(),
            "Calibration error": np.mean([abs(part.mean()) for part in np.array_split(gaps, 5)]),
        }
    )


def trial(dataset, model, seed):
    data = split(dataset, seed)
    pool, held_out, y = data.labelled_pool, data.held_out, pd.factorize(data.y, sort=True)[0]
    learner = ActiveLearner(make_model(model, data.X), random_state=seed).fit(data.X[pool], y[pool])
    Z = Scaler.fit(data.X[pool])(data.X)
    logistic = LogisticRegression(max_iter=1000).fit(Z[pool], y[pool])
    return {
        "pool": len(pool),
        "labels": learner.cost_.labels,
        **scores(learner, data.X[held_out], y[held_out]),
        **scores(logistic, Z[held_out], y[held_out]).add_prefix("logistic "),
    }


def cells(found):
    """Each of the learner's scores, with logistic regression's in brackets."""
    names = [name for name in found.index if f"logistic {name}" in found]
    return {"Labels": f"{found.labels:,.0f} of {found.pool:,.0f}"} | {
        name: f"{found[name]:.1f} ({found[f'logistic {name}']:.1f})"
        for name in names
        if not np.isnan(found[name])
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--model", default="kernel")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--only", nargs="+")
    add_publish(parser)
    options = parser.parse_args()
    table = {
        name: pd.DataFrame(trial(dataset, options.model, s) for s in range(options.seeds)).mean()
        for name, dataset in real_tables(options.folder, options.only).items()
    }
    shown = pd.DataFrame([cells(found) for found in table.values()], list(table))
    note = f"Each figure is a mean over {options.seeds} seeds."
    publish("labels", "trust", shown.rename_axis("Table"), note)


if __name__ == "__main__":
    main()
