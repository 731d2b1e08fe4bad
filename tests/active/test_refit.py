"""Any scikit-learn classifier, on any data that it takes."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import FitFailedWarning
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from qurious import ActiveLearner

X, y = make_blobs(60, centers=[[0, 0], [8, 0], [0, 8]], random_state=0)
WORDS = np.array(["red fox", "green frog", "blue whale"])[y]
ENCODED = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["kind"]))


@pytest.mark.parametrize(
    ("model", "pool"),
    [
        (SVC(), X),
        (RidgeClassifier(), sparse.coo_array(X)),
        (OutputCodeClassifier(LinearDiscriminantAnalysis(), code_size=4), X),
        (KNeighborsClassifier(5), X),
        (make_pipeline(SimpleImputer(), SVC()), np.c_[X, np.where(y, np.nan, 1)]),
        (make_pipeline(CountVectorizer(), SVC()), list(WORDS)),
        (make_pipeline(ENCODED, SVC()), pd.DataFrame({"kind": WORDS, "size": X[:, 0]})),
    ],
    ids=["no proba", "sparse", "predict only", "too few rows", "gaps", "text", "mixed frame"],
)
def test_learns_with(model, pool):
    learner = ActiveLearner(model, batch_size=2, random_state=0).fit(pool, y, 16)
    assert learner.score(pool, y) > 0.9
    np.testing.assert_allclose(learner.predict_proba(pool).sum(axis=1), 1)


def test_one_class_so_far_is_predicted():
    learner = ActiveLearner(SVC()).start(X).tell([3], ["only"])
    assert set(learner.predict(X)) == {"only"}


def test_a_fault_that_labels_cannot_cure_is_raised_early_and_loses_no_answer():
    learner = ActiveLearner(LogisticRegression(C=-1), random_state=0)
    with pytest.raises(ValueError, match="'C' parameter"):
        learner.fit(X, y, 30)
    assert 2 <= len(learner.queried_) <= 4


def test_ending_with_too_few_labels_for_the_model_is_reported():
    with pytest.warns(FitFailedWarning, match="cannot fit 4 labels"):
        ActiveLearner(KNeighborsClassifier(5), random_state=0).fit(X, y, 4)
