"""scikit-activeml's strategies round an SVC on Qiskit's state-vector kernel.

It is spared all repeated work: a labelled row's kernel with the pool is computed once, and error
reduction refits for 16 candidates a round, where ours weighs 256.
"""

from functools import cache

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import MonteCarloEER, SubSamplingWrapper, UncertaintySampling
from sklearn.svm import SVC

from benchmarks.suites.kernel_fit.problem import C, angles, qubits_for, split
from benchmarks.suites.kernel_fit.with_qiskit import statevector_kernel


def prepare(n_labels, strategy):
    X, y, X_test, y_test = split("breast_cancer")
    qubits = qubits_for("breast_cancer")
    # The classifier sees row numbers, and the kernel looks them up.
    pool, held_out = np.split(np.arange(len(X) + len(X_test), dtype=float)[:, None], [len(X)])

    def job():
        rows = angles(qubits).fit(X).transform(np.vstack([X, X_test]))
        kernel = statevector_kernel(qubits)
        line = cache(lambda j: kernel.evaluate(rows[[j]], rows[: len(X)])[0])

        def look_up(A, B):
            a, b = A[:, 0].astype(int), B[:, 0].astype(int)
            if a.max() >= len(X):
                return kernel.evaluate(rows[a], rows[b])
            return np.transpose([line(j)[a] for j in b])

        svc = SVC(kernel=look_up, C=C, probability=True, random_state=0)
        model = SklearnClassifier(svc, classes=np.unique(y), random_state=0)
        asker, known = UncertaintySampling(random_state=0), np.full(len(X), np.nan)
        if strategy == "error_reduction":
            asker = SubSamplingWrapper(MonteCarloEER(random_state=0), 16, random_state=0)
        for _ in range(n_labels):
            asked = asker.query(pool, known, clf=model)
            known[asked] = y[asked]
        return {"accuracy": float(np.mean(model.fit(pool, known).predict(held_out) == y_test))}

    return job
