"""The default strategy."""

from qurious.active._inputs import Rows
from qurious.active._lookahead import plan, posterior, surrogate_belief, variance_reduction
from qurious.active._opening import after_typical_rows
from qurious.active._pool import Pool
from qurious.active._stopping import with_spot_checks
from qurious.active._surrogate import WATCHED
from qurious.active._uncertainty import diverse

_MOST_FROM_WATCHED = 100  # labels, after which a large pool's best questions lie elsewhere


@with_spot_checks
def auto(pool: Pool, n: int) -> Rows:
    """The surrogate chooses for our models while it sees enough of the pool; else the model."""
    if pool.traits.is_bayesian or not (pool.guided or pool.uses_pseudo_labels):
        return diverse(pool, n)
    return _informed(pool, n)


@after_typical_rows
def _informed(pool: Pool, n: int) -> Rows:
    costs_shots = pool.traits.costs_shots
    if pool.surrogate_leads and pool.is_open[pool.surrogate.watched].any():
        is_early = len(pool.labels) <= _MOST_FROM_WATCHED and not pool.has_rare_class
        if is_early or costs_shots or len(pool.order) <= WATCHED:
            return plan(pool, surrogate_belief(pool), variance_reduction, n)
    if pool.gaussian_process and not (costs_shots or pool.uses_pseudo_labels):
        return posterior(pool, n)
    return diverse(pool, n)
