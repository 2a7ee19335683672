import numpy as np
import pytest
from support import BOTH_PROVERS

from slicewise.optimizer.strategies.genes import Genome
from slicewise.optimizer.strategies.space import Option, Space
from slicewise.prover_runner.provers.base import EVERYTHING
from slicewise.prover_runner.provers.registry import load_prover


@pytest.mark.parametrize("name", BOTH_PROVERS)
def test_children_are_strategies_of_the_space_with_exactly_their_genes(name):
    space, rng = load_prover(name).space(EVERYTHING), np.random.default_rng(0)
    parents = space.sample(40, rng)
    genome = Genome(space, parents)
    children = genome.children(*rng.choice(genome.encode(parents), (2, 300)), rng)
    decoded = list(map(genome.decode, children))
    assert all(decoded) and len(set(decoded) - set(parents)) > 150
    assert (genome.encode(decoded) == children).all()


def test_children_keep_to_restrictions_and_inherit_values_from_outside_the_table():
    options = [Option(name, ("0", "1", "2"), accepts=str.isdecimal) for name in "abc"]
    space = Space(options, str).restricted({"a": "1"}, {}, [("b", "2")])
    parent, rng = space.strategy({"c": "77"}), np.random.default_rng(0)
    genome = Genome(space, [parent])
    children = [genome.decode(genes).options for genes in genome.children(*[genome.encode([parent] * 200)] * 2, rng)]
    assert [{child[name] for child in children} for name in "abc"] == [{"1"}, {"0", "1"}, {"0", "1", "2", "77"}]
