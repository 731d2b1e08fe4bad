"""Quantum kernels, and the least-squares support vector machine over them."""

from qurious.models.kernel._classifier import KernelClassifier, Posterior
from qurious.models.kernel._encoding import Encoding
from qurious.models.kernel._lssvm import solve_lssvm

__all__ = ["Encoding", "KernelClassifier", "Posterior", "solve_lssvm"]
