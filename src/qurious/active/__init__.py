"""The ask/tell loop, the strategies that choose its questions, and the rules that end it."""

from qurious.active._learner import ActiveLearner
from qurious.active._pool import Pool
from qurious.active._strategies import STRATEGIES, Strategy

__all__ = ["STRATEGIES", "ActiveLearner", "Pool", "Strategy"]
