"""A decision tree of depth 1 or 2 over static schedules: as much of `auto` as a shell script can carry."""

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from slicewise.optimizer.arrays import Bools, Floats, Ints
from slicewise.optimizer.runs.simulator import Slices
from slicewise.optimizer.selection.auto.forest import targets_of
from slicewise.optimizer.selection.auto.validation import CrossValidation
from slicewise.optimizer.values import Branch, Schedule, Slice

_OTHER_CLASSES = 0.1  # the weight of the other classes' problems in the schedule of a class


def learn_rule(data: CrossValidation, counts: Ints) -> Branch | None:
    """Returns None if cross-validation shows no gain. `counts` has a row of features for each problem."""
    if not (folds := data.usable_folds()):
        return None
    targets = targets_of(data.outlook, data.frame.budget, data.settings.centring)

    def grow(members: Bools, depth: int) -> DecisionTreeRegressor:
        tree = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=data.settings.fewest_problems, random_state=0)
        return tree.fit(counts[members & data.solvable], targets[members & data.solvable])

    def cross_validated(depth: int) -> tuple[list[Slices], Floats]:
        """Returns each problem's schedule, learned without its fold, and its PAR10. Depth 0 is the static schedule."""
        schedules: dict[int, Slices] = {}
        for fold in folds:
            members = data.folds != fold
            classes = grow(members, depth).apply(counts) if depth else np.zeros(len(counts))
            for leaf in np.unique(classes[~members]):
                slices = data.static(np.where(classes == leaf, 1, _OTHER_CLASSES) * members)
                schedules |= dict.fromkeys(np.flatnonzero(~members & (classes == leaf)).tolist(), slices)
        each = [schedules[problem] for problem in range(len(counts))]
        return each, data.par10(*data.outcomes(each, np.arange(len(counts))))

    schedules, par10 = zip(*map(cross_validated, range(3)), strict=True)
    lead, error = data.lead(par10[1] - par10[2])
    depth = 2 if lead > error else 1
    if not data.accepts(schedules[depth], par10[0] - par10[depth]):
        return None
    fitted = grow(data.solvable, depth)
    tree, classes = fitted.tree_, fitted.apply(counts)

    def subtree(node: int) -> Branch | Schedule:
        if tree.children_left[node] >= 0:
            sides = subtree(tree.children_left[node]), subtree(tree.children_right[node])
            return Branch(int(tree.feature[node]), int(tree.threshold[node]), *sides)
        chosen = data.static(np.where(classes == node, 1, _OTHER_CLASSES))
        slices = tuple(Slice(data.strategies[row], seconds) for row, seconds in chosen)
        return Schedule(data.frame.budget, slices, cores=data.frame.cores)

    return root if isinstance(root := subtree(0), Branch) else None
