"""Caps the training time of each of several provers, by what it alone has solved."""

import numpy as np

from slicewise.optimizer.runs.table import Cell, RunTable

_LEAST_SHARE = 0.07  # of all prover time, in which a prover can show what it adds
_GENEROSITY = 1.5  # above 1, so that the caps of useful provers leave the models a choice


def seconds_allowed(table: RunTable, time_left: float) -> dict[str, float]:
    """Returns the further seconds that each prover may have. It is empty while there is nothing to compare."""
    provers = list(dict.fromkeys(strategy.prover for strategy in table.strategies))
    if len(provers) < 2:
        return {}
    owners = np.array([strategy.prover for strategy in table.strategies])
    trusted = table.trusted()
    solved = np.array([(table.state[trusted & (owners == p)] == Cell.SOLVED).any(axis=0) for p in provers])
    tried = np.array([table.state[owners == p].any(axis=0) | table.refused_by(p) for p in provers])
    alone = (solved & (solved.sum(axis=0) == 1) & (tried.sum(axis=0) > 1) & table.scored).sum(axis=1)
    if not alone.any():
        return {}
    spent = np.array([table.prover_seconds[prover] for prover in provers])
    yields = alone / np.maximum(spent, 1e-9)  # by the second, or a prover that leads early would shut the others out
    caps = (_LEAST_SHARE + _GENEROSITY * yields / yields.sum()) * (table.seconds + time_left)
    return dict(zip(provers, (caps - spent).tolist(), strict=True))
