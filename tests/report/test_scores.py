import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from qurious.report import Confusion, wilson_interval


@pytest.mark.parametrize(("right", "n"), [(0, 5), (1, 1), (7, 9), (269, 281), (2000, 2000)])
def test_the_interval_is_scipys(right, n):
    expected = binomtest(right, n).proportion_ci(method="wilson")
    assert wilson_interval(right / n, n) == pytest.approx(tuple(expected), abs=1e-7)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_the_scores_are_scikit_learns():
    rng = np.random.default_rng(0)
    truth = rng.choice(["a", "b", "c"], 200, p=[0.7, 0.2, 0.1])
    predictions = rng.choice(["a", "b", "d"], 200)
    found = Confusion.of(truth, predictions)
    precision, recall, _, rows = metrics.precision_recall_fscore_support(
        truth, predictions, zero_division=np.nan
    )
    table = [[row["precision"], row["recall"], row["rows"]] for row in found.per_class.values()]
    np.testing.assert_allclose(np.array(table, float).T, [precision, recall, rows])
    assert found.accuracy == metrics.accuracy_score(truth, predictions)
    assert found.balanced_accuracy == metrics.balanced_accuracy_score(truth, predictions)
    assert found.majority_accuracy == np.mean(truth == "a")
    assert found.chance == metrics.balanced_accuracy_score(truth, ["a"] * 200)
