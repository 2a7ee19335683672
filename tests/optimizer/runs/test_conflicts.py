import numpy as np
from support import strategy, table_of

from slicewise.optimizer.runs.conflicts import review_answers, second_opinions

PROOF, MODEL = "proved", "satisfiable"


def verdict(answers, headers, distrusted=()):
    table = table_of([(name, problem, status, 1.0) for name, problem, status in answers], len(headers))
    found = review_answers(table, np.array(headers), {strategy(name): "known" for name in distrusted})
    return sorted(s.name for s, why in table.banned.items() if why != "known"), {c.problem: c.settled for c in found}


def test_agreement_raises_nothing():
    assert verdict([("a", 0, PROOF), ("b", 0, PROOF), ("a", 1, MODEL)], [1, 0]) == ([], {})


def test_one_against_one_only_strikes_the_problem():
    assert verdict([("a", 0, MODEL), ("b", 0, PROOF)], [0]) == ([], {0: False})


def test_a_header_alone_bans_nobody():
    assert verdict([("a", 0, PROOF), ("b", 0, PROOF)], [-1]) == ([], {0: False})


def test_a_header_and_another_strategy_ban():
    assert verdict([("a", 0, MODEL), ("b", 0, PROOF)], [-1]) == (["b"], {0: True})


def test_a_clear_minority_bans_only_on_several_problems():
    def outvoted(problems):
        return [(name, p, PROOF if name == "x" else MODEL) for p in range(problems) for name in "abcx"]

    assert verdict(outvoted(2), [0, 0]) == ([], {0: False, 1: False})
    assert verdict(outvoted(3), [0, 0, 0]) == (["x"], {0: True, 1: True, 2: True})


def test_a_strategy_known_to_be_unsound_is_no_witness():
    assert verdict([("a", 0, MODEL), ("x", 0, PROOF)], [1], distrusted="x") == ([], {0: False})
    assert verdict([("a", 0, MODEL), ("x", 0, PROOF)], [0], distrusted="x") == ([], {0: True})


def test_second_opinions_come_from_strategies_that_find_such_answers():
    rows = [("x", 0, PROOF, 1), ("finder", 1, MODEL, 1), ("done", 1, MODEL, 1), ("done", 0, "gave_up", 1)]
    table = table_of(rows, 2)
    opinions = second_opinions(table, review_answers(table, np.array([-1, 0])), 5)
    assert [(trial.problem, trial.strategy.name, trial.limit) for trial in opinions[0]] == [(0, "finder", 5)]
