"""z3's search options, and strategies to start from.

Most are z3's parameters. `tactic` replaces its own choice of a tactic by a pipeline: the `step.*` options that are
true, in this order, and then one of the `ENGINES`.

Left out are those that weaken a theory or change its meaning (`smt.arith.ignore_int`, `smt.array.weak`,
`smt.array.extensional`, `smt.bv.enable_int2bv`, `rewriter.hi_div0`), the solvers for fragments of arithmetic, and those
that start threads.
"""

from slicewise.prover_runner.provers.option_table import OFTEN, RARE, REAL, WHOLE
from slicewise.prover_runner.provers.smt.solver import UNSET, Table, choice

TACTIC, STEP = "tactic", "step."
# Each is named after the tactic that it needs. A specialist runs only on the logic that it is for.
ENGINES = {
    "smt": "smt",
    "default": "default",
    "qe": "(or-else (then qe smt) smt)",
    "bit-blast": "(if is-qfbv (or-else (then max-bv-sharing bit-blast sat fail-if-undecided) smt) smt)",
    "qfnra-nlsat": "(if is-qfnra (or-else (then qfnra-nlsat fail-if-undecided) smt) smt)",
    "nla2bv": "(if is-qfnia (or-else (then nla2bv smt fail-if-undecided) smt) smt)",
}
QI_COSTS = {"generation": "generation", "depth": "(+ weight (+ generation depth))", "size": "(+ generation size)"}

_PIPED = f"{TACTIC}!={UNSET}"
_MANUAL = "auto_config=false"  # otherwise z3 sets these by the problem's features
_NEW_ARITHMETIC = "smt.arith.solver!=2"
_NON_LINEAR = f"{_NEW_ARITHMETIC} smt.arith.nl!=false"
_MATCHING = "smt.ematching!=false"
_MODELS = "smt.mbqi!=false"
_SEEDS = "1 2 3 4"

_GENERAL = [
    choice("auto_config", "false", share=OFTEN),
    choice("smt.random_seed", _SEEDS, share=0.7, accepts=WHOLE),
    choice("sat.random_seed", _SEEDS, share=RARE, accepts=WHOLE),
    choice("smt.relevancy", "0 1 2"),
    choice("smt.case_split", "0 2 3 5", f"{_MANUAL} smt.relevancy={UNSET}|2", OFTEN),
    choice("smt.phase_selection", "0 1 2 4 5 6", share=0.7),
    choice("smt.restart_strategy", "0 2 3 4", share=0.9),
    choice("smt.restart_factor", "1.5 2.0", share=0.9, accepts=REAL),
    choice("smt.delay_units", "true", share=0.9),
    choice("smt.lemma_gc_strategy", "1 2 3", share=RARE),
    choice("smt.dack", "0 2", share=RARE),
    choice("smt.dack.eq", "true", "smt.dack!=0", RARE),
    choice("smt.dt_lazy_splits", "0 2", share=0.9),
    choice("smt.theory_case_split", "true", share=RARE),
    # Arithmetic
    choice("smt.arith.solver", "2 6", share=OFTEN),
    choice("smt.arith.propagation_mode", "0 2", share=0.9),
    choice("smt.arith.propagate_eqs", "false", share=0.9),
    choice("smt.arith.eager_eq_axioms", "false", share=0.9),
    choice("smt.arith.branch_cut_ratio", "1 4 8", share=0.9, accepts=WHOLE),
    choice("smt.arith.random_initial_value", "true", share=0.9),
    choice("smt.arith.int_eq_branch", "true", share=RARE),
    choice("smt.arith.greatest_error_pivot", "true", share=RARE),
    choice("smt.arith.enable_hnf", "false", _NEW_ARITHMETIC, RARE),
    choice("smt.arith.nl", "false", share=0.9),
    choice("smt.arith.nl.branching", "false", "smt.arith.nl!=false", RARE),
    choice("smt.arith.nl.grobner", "false", "smt.arith.nl!=false", 0.9),
    choice("smt.arith.nl.horner", "false", _NON_LINEAR, RARE),
    choice("smt.arith.nl.tangents", "false", _NON_LINEAR, RARE),
    choice("smt.arith.nl.order", "false", _NON_LINEAR, RARE),
    choice("smt.arith.nl.nra", "false", _NON_LINEAR, RARE),
    # Preprocessing
    choice("rewriter.som", "true", share=0.9),
    choice("rewriter.arith_lhs", "true", share=RARE),
    choice("rewriter.eq2ineq", "true", share=RARE),
    choice("rewriter.sort_sums", "true", share=RARE),
    choice("rewriter.pull_cheap_ite", "true", share=RARE),
    choice("rewriter.push_ite_arith", "true", share=RARE),
    choice("rewriter.blast_distinct", "true", share=RARE),
    choice("rewriter.expand_select_store", "true", share=RARE),
    choice(TACTIC, " ".join(ENGINES), share=OFTEN),
    choice(f"{STEP}propagate-values", "true", _PIPED, OFTEN),
    choice(f"{STEP}ctx-simplify", "true", _PIPED),
    choice(f"{STEP}solve-eqs", "true", _PIPED, OFTEN),
    choice(f"{STEP}elim-uncnstr", "true", _PIPED),
    choice(f"{STEP}propagate-ineqs", "true", _PIPED, 0.9),
    choice(f"{STEP}elim-term-ite", "true", _PIPED, 0.9),
]

_QUANTIFIERS = [
    choice("smt.mbqi", "false", share=OFTEN),
    choice("smt.mbqi.max_cexs", "3 10", _MODELS, 0.9, WHOLE),
    choice("smt.mbqi.force_template", "2 100", _MODELS, RARE, WHOLE),
    choice("smt.ematching", "false", share=0.9),
    choice("smt.qi.eager_threshold", "1 2 3 5 20 100", _MATCHING, OFTEN, REAL),
    choice("smt.qi.lazy_threshold", "5 10 50 200", _MATCHING, 0.7, REAL),
    choice("smt.qi.cost", " ".join(QI_COSTS), _MATCHING),
    choice("smt.qi.max_multi_patterns", "1 3 1000", _MATCHING, accepts=WHOLE),
    choice("smt.qi.quick_checker", "1 2", _MATCHING, 0.9),
    choice("pi.arith", "0 2", _MATCHING),
    choice("pi.arith_weight", "0 2 10", _MATCHING, accepts=WHOLE),
    choice("pi.non_nested_arith_weight", "0 3 20", _MATCHING, accepts=WHOLE),
    choice("pi.block_loop_patterns", "false", _MATCHING, 0.9),
    choice("pi.max_multi_patterns", "1 3 10", _MATCHING, accepts=WHOLE),
    choice("pi.pull_quantifiers", "false", _MATCHING, 0.9),
    choice("smt.pull_nested_quantifiers", "true"),
    choice("smt.macro_finder", "true"),
    choice("smt.refine_inj_axioms", "false", share=RARE),
    choice("smt.q.lift_ite", "1 2", share=RARE),
    choice("nnf.mode", "quantifiers full", share=0.9),
    choice(f"{STEP}qe-light", "true", _PIPED),
    choice(f"{STEP}der", "true", _PIPED, 0.9),
    choice(f"{STEP}snf", "true", _PIPED),
    choice(f"{STEP}distribute-forall", "true", _PIPED),
]

_BIT_VECTORS = [
    choice("smt.bv.reflect", "false", share=0.9),
    choice("rewriter.bv_sort_ac", "true", share=0.9),
    choice("rewriter.push_ite_bv", "true", share=0.9),
    choice("rewriter.mul2concat", "true", share=0.9),
    choice("sat.phase", "always_false random", share=0.9),
    choice("sat.restart", "luby geometric", share=0.9),
    choice(f"{STEP}reduce-bv-size", "true", _PIPED, 0.9),
]

_BY_PATTERNS = f"{_MANUAL} smt.mbqi=false"
_TIDY = f"{STEP}propagate-values=true {STEP}solve-eqs=true {STEP}elim-uncnstr=true"
# From z3's guide, and the settings with which Boogie, Dafny, F* and Why3 call it.
_STARTING = [
    _BY_PATTERNS,
    "smt.mbqi=false",
    _MANUAL,
    "smt.arith.solver=2",
    f"{_BY_PATTERNS} smt.arith.solver=2",
    f"{_BY_PATTERNS} smt.case_split=3 smt.qi.eager_threshold=100 smt.delay_units=true",
    f"{_BY_PATTERNS} smt.case_split=3 smt.relevancy=2 smt.arith.nl=false",
    f"{_BY_PATTERNS} smt.phase_selection=0 smt.restart_strategy=0 smt.restart_factor=1.5"
    " smt.arith.random_initial_value=true",
    "smt.ematching=false",
    "smt.macro_finder=true",
    "smt.pull_nested_quantifiers=true",
    "smt.relevancy=0",
    f"{_MANUAL} smt.qi.eager_threshold=3",
    "smt.qi.max_multi_patterns=1000 pi.max_multi_patterns=3",
    "smt.random_seed=1 sat.random_seed=1",
    f"{TACTIC}=smt",
    f"{TACTIC}=smt {_TIDY}",
    f"{TACTIC}=smt {STEP}qe-light=true {STEP}ctx-simplify=true",
    # Campaigns on Why3's goals found these. Either half gains little alone, so a search is slow to find the pair.
    f"{TACTIC}=smt smt.qi.eager_threshold=3",
    f"{TACTIC}=smt {_TIDY} smt.qi.eager_threshold=1",
    *(f"{TACTIC}={engine} {_TIDY}" for engine in ("qe", "bit-blast", "qfnra-nlsat", "nla2bv")),
]

TABLE = Table(_GENERAL, _QUANTIFIERS, _BIT_VECTORS, _STARTING, plain=[f"{_BY_PATTERNS} smt.arith.solver=2"])
