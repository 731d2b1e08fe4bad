"""The default strategy."""

from qurious.active._inputs import Rows
from qurious.active._lookahead import knowledge_gradient, plan, posterior
from qurious.active._opening import after_opening
from qurious.active._pool import Pool
from qurious.active._uncertainty import diverse


def auto(pool: Pool, n: int) -> Rows:
    """The guide chooses while it teaches the model, or saves it shots; else the model's doubts."""
    if pool.is_bayesian:
        return diverse(pool, n)
    if pool.is_young and (pool.guessing or pool.scans_cost_shots):
        return _guided(pool, n)
    if hasattr(pool.model, "pool_posterior") and not pool.scans_cost_shots:
        return posterior(pool, n)
    return diverse(pool, n)


@after_opening
def _guided(pool: Pool, n: int) -> Rows:
    return plan(pool, pool.guide_belief(), knowledge_gradient, n)
