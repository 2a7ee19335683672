"""E's search options, and strategies to start from.

Most are E's long options. The `sine-*` options are the arguments of its axiom filter, and each `queue-*` option gives
a clause queue its turns in the round robin of `--define-heuristic`. With E 3, `slots` may replace those six queues by a
free list, in which each slot has any weight function. `--satcheck` is for E 3 only: Debian's 2.6 aborts whenever that
check finds a proof.
"""

from dataclasses import replace

from slicewise.optimizer.strategies.space import Option, conditions
from slicewise.prover_runner.provers.option_table import FREE, OFTEN, RARE, REAL, WHOLE, matching, option

_MANUAL = "auto=off"  # in its automatic modes, E chooses the other options itself
_TURNS = "1 2 3 5 10 20"
_PRIORITIES = "ConstPrio PreferGoals PreferNonGoals SimulateSOS PreferGroundGoals PreferProcessed"
_SELECTIONS = (
    "SelectMaxLComplexAvoidPosPred SelectComplexExceptUniqMaxHorn SelectNewComplexAHP SelectComplexG SelectComplex "
    "PSelectComplex SelectCQIPrecWNTNp SelectCQArNTNpEqFirst SelectNewComplexAHPNS SelectNegativeLiterals "
    "SelectSmallestNegLit SelectLargestOrientable PSelectComplexExceptUniqMaxHorn PSelectUnlessUniqMaxPos "
    "SelectMinInfpos HSelectMinInfpos SelectVGNonCR SelectOptimalLit NoSelection"
)

# The weight function of each clause queue. The placeholder {x} in the queue `q` is the option `q-x`.
QUEUES = {
    "conjecture": "ConjectureRelativeSymbolWeight({priority},{factor},100,100,100,{variable},1.5,1.5,{positive})",
    "goal": "ConjectureGeneralSymbolWeight({priority},100,100,100,50,50,{predicate},50,1.5,1.5,1)",
    "relevance": "RelevanceLevelWeight2({priority},1,2,{square},2,100,100,100,400,1.5,1.5,1)",
    "refined": "Refinedweight({priority},{function},{variable},2,1.5,{positive})",
    "size": "Clauseweight({priority},{function},1,1)",
    "age": "FIFOWeight({priority})",
}
# The axiom filter. The placeholder {x} is the option `sine-x`.
SINE = "GSinE(CountFormulas,{seed},{tolerance},,{depth},{size},1.0)"

# The defaults here are the values that E's built-in strategies use most. E's own defaults select no literals, and are
# weak.
OPTIONS = [
    option("auto", share=0.99, accepts="schedule".__eq__),
    option("term-ordering", "KBO6 LPO4", _MANUAL),
    option(
        "order-precedence-generation",
        "invfreq arity invarity unary_first unary_freq const_max const_min freq invconjfreq invfreqconjmax "
        "invfreqconstmin invfreqhack",
        _MANUAL,
        OFTEN,
    ),
    option(
        "order-weight-generation",
        "invfreqrank firstmaximal0 arity aritymax0 invarity precedence invprecedence precrank10 freqrank "
        "invconjfreqrank invmodfreqrank constant",
        "term-ordering=KBO6",
        OFTEN,
    ),
    option("order-constant-weight", "1 2 off", "term-ordering=KBO6"),
    option("literal-selection-strategy", _SELECTIONS, _MANUAL, FREE),
    option("paramod", "simul oriented-simul supersimul off", _MANUAL, 0.7),
    option("split-clauses", "0 4 7 1 2", _MANUAL, OFTEN),
    option("split-aggressive", when="split-clauses!=0", share=OFTEN),
    option("split-reuse-defs", "on off", "split-clauses!=0"),
    option("destructive-er", "on off", _MANUAL, 0.9),
    option("destructive-er-aggressive", "on off", "destructive-er=on"),
    option("strong-destructive-er", when="destructive-er=on", share=OFTEN),
    option("forward-context-sr", "on off", _MANUAL, 0.7),
    option("forward-demod-level", "2 1", _MANUAL),
    option("presat-simplify", when=_MANUAL, share=OFTEN),
    option("prefer-initial-clauses", when=_MANUAL, share=OFTEN),
    option("sos-uses-input-types", when=_MANUAL),
    option("condense", when=_MANUAL),
    option("strong-rw-inst", when=_MANUAL),
    option("no-eq-unfolding", when=_MANUAL),
    option("no-preprocessing", when=_MANUAL, share=RARE),
    option("definitional-cnf", "24 4 12 100", _MANUAL, accepts=WHOLE),
    option("sine", "off on Auto", _MANUAL, OFTEN),
    option("sine-seed", "hypos nohypos", "sine=on"),
    option("sine-tolerance", "1.2 1.0 1.5 2.0 3.0 5.0", "sine=on", FREE, REAL),
    option("sine-depth", "off 1 2 3 4", "sine=on", FREE),
    option("sine-size", "500 20 40 100 20000", "sine=on", FREE, WHOLE),
    option("queue-conjecture", "10 0 1 2 3 5 20", _MANUAL, FREE, WHOLE),
    option("conjecture-priority", _PRIORITIES, "queue-conjecture!=0", OFTEN),
    option("conjecture-factor", "0.1 0.05 0.3 0.5 0.7", "queue-conjecture!=0", FREE, REAL),
    option("conjecture-variable", "100 20 50", "queue-conjecture!=0", OFTEN, WHOLE),
    option("conjecture-positive", "1.5 1 3", "queue-conjecture!=0", OFTEN, REAL),
    option("queue-goal", f"0 {_TURNS}", _MANUAL, OFTEN, WHOLE),
    option("goal-priority", _PRIORITIES, "queue-goal!=0", FREE),
    option("goal-predicate", "50 0 200", "queue-goal!=0", OFTEN, WHOLE),
    option("queue-relevance", f"0 {_TURNS}", _MANUAL, 0.7, WHOLE),
    option("relevance-priority", _PRIORITIES, "queue-relevance!=0", FREE),
    option("relevance-square", "0 1 2", "queue-relevance!=0", OFTEN),
    option("queue-refined", f"0 {_TURNS}", _MANUAL, OFTEN, WHOLE),
    option("refined-priority", _PRIORITIES, "queue-refined!=0", FREE),
    option("refined-function", "2 1 3", "queue-refined!=0", OFTEN, WHOLE),
    option("refined-variable", "1 2", "queue-refined!=0", OFTEN, WHOLE),
    option("refined-positive", "1 0.8 2", "queue-refined!=0", OFTEN, REAL),
    option("queue-size", f"0 {_TURNS}", _MANUAL, OFTEN, WHOLE),
    option("size-priority", _PRIORITIES, "queue-size!=0", FREE),
    option("size-function", "1 2 3", "queue-size!=0", OFTEN, WHOLE),
    # Never 0: this queue keeps the search fair, and ensures that the heuristic has a queue.
    option("queue-age", "1 2 5", _MANUAL),
    option("age-priority", "ConstPrio PreferProcessed", _MANUAL, OFTEN),
]

MOST_SLOTS = 9
# Weight functions without their priority: those that E's own strategies use most, and one of each other useful kind.
_FUNCTIONS = """
    ConjectureRelativeSymbolWeight(0.5,100,100,100,100,1.5,1.5,1)
    ConjectureRelativeSymbolWeight(0.1,100,100,100,100,1.5,1.5,1.5)
    ConjectureGeneralSymbolWeight(200,100,200,50,50,1,100,1.5,1.5,1)
    ConjectureSymbolWeight(9999,20,50,-1,50,3,3,0.5)
    ConjectureTermPrefixWeight(1,3,0.1,5,0,0.1,1,4)
    ConjectureTermPrefixWeight(1,3,0.5,100,0,0.2,0.2,4)
    RelevanceLevelWeight(2,2,0,2,100,100,100,100,1.5,1.5,1)
    RelevanceLevelWeight2(0,2,1,2,100,100,100,400,1.5,1.5,1)
    FIFOWeight() StaggeredWeight(1) ClauseWeightAge(1,1,1,3)
    Clauseweight(1,1,1) Clauseweight(3,1,1) Clauseweight(20,9999,4)
    Refinedweight(3,2,2,1.5,2) Refinedweight(1,1,2,1.5,2) Refinedweight(2,1,2,3,0.8)
    PNRefinedweight(2,1,1,1,2,2,2) PNRefinedweight(1,1,1,2,2,2,0.5)
    OrientLMaxWeight(2,1,2,1,1) SymbolTypeweight(18,7,-2,5,9999.9,2,1.5)
    DAGweight(1,2,1,5,true,true,true,true,false,false,false) RDAGweight(2,1,1,1,1.5,1.5,1)
    Diversityweight(1,1,1.5,1,1,-1.000000,0.000000,1.000000,1.000000) GDWeight(2,1,1,0.1,1)
"""
# Any other function with plain arguments, except the two that read a folder.
_FUNCTION = matching(r"(?!TSM)[A-Za-z]+[Ww]eight\w*\(((-?[\d.]+|true|false),?)*\)")
_PRIORITY = matching(r"(Prefer|Defer|By)[A-Za-z]+")
_MORE_PRIORITIES = "DeferSOS PreferGround PreferUnitGroundGoals ByDerivationDepth ByNegLitDist ByHornDist"
_HIGHER_ORDER_PRIORITIES = "PreferFO PreferEasyHO PreferHOSteps PreferLambdas DeferLambdas PreferAppVar"
_FILTER = matching(r"GSinE\([\w.,]*\)|gf\w+|LambdaDef")
_INTEGER = matching(r"-?\d{1,9}")
_SLOTS = option("slots", " ".join(["off", *map(str, range(1, MOST_SLOTS + 1))]), _MANUAL, OFTEN)

_ONLY_IN_3 = [
    option("goal-defs", "off All Neg", _MANUAL, 0.9),
    option("goal-subterm-defs", when="goal-defs!=off", share=OFTEN),
    option("bce", "off true", _MANUAL, 0.9),
    option("pred-elim", "off true", _MANUAL, 0.9),
    option("pred-elim-recognize-gates", "off true", "pred-elim=true"),
    option("eq-unfold-limit", "off 5 10", "no-eq-unfolding=off", RARE, WHOLE),
    option("literal-comparison", "off TFOEqMin TFOEqMax", _MANUAL, 0.9),
    option("prec-pure-conj", "off 10", _MANUAL, RARE, _INTEGER),
    option("prec-conj-axiom", "off 5 10", _MANUAL, RARE, _INTEGER),
    option("prec-pure-axiom", "off 10", _MANUAL, RARE, _INTEGER),
    option("prec-skolem", "off -10", _MANUAL, RARE, _INTEGER),
    option("prec-defpred", "off -10", _MANUAL, RARE, _INTEGER),
    option("satcheck", "off ConjMinMinFreq GlobalMax", _MANUAL),
    option("satcheck-proc-interval", "5000 750 2500", "satcheck!=off", OFTEN, WHOLE),
]
_HIGHER_ORDER = [
    option("ho-order-kind", "off lambda", _MANUAL),
    option("neg-ext", "off all max", _MANUAL, OFTEN),
    option("pos-ext", "off all max", _MANUAL, OFTEN),
    option("arg-cong", "off max", _MANUAL, RARE),
    option("ext-sup-max-depth", "off 0 1 2", _MANUAL, 0.7, WHOLE),
    option("lift-lambdas", "off false", _MANUAL, 0.7),
    option("cnf-lambda-to-forall", "off false", _MANUAL, 0.9),
    option("unroll-formulas-only", "off false", _MANUAL, 0.9),
    option("fool-unroll", "off false", _MANUAL, 0.9),
    option("eliminate-leibniz-eq", "off 0 1 2", _MANUAL, accepts=WHOLE),
    option("prim-enum-max-depth", "off 0 1", _MANUAL, 0.9, WHOLE),
    option("prim-enum-mode", "off full neg eq", "prim-enum-max-depth!=off", OFTEN),
    option("inst-choice-max-depth", "off 0 1", _MANUAL, 0.9, WHOLE),
    option("inverse-recognition", when=_MANUAL, share=RARE),
    option("replace-inj-defs", when=_MANUAL, share=RARE),
    option("preinstantiate-induction", "off true", _MANUAL, RARE),
    option("local-rw", "off true", _MANUAL, 0.9),
    option("prune-args", "off true", _MANUAL, RARE),
    option("unif-mode", "off multi", _MANUAL, 0.9),
    option("max-unifiers", "off 2 8", "unif-mode=multi", accepts=WHOLE),
    option("func-proj-limit", "off 1 4", "unif-mode=multi", OFTEN, WHOLE),
    option("imit-limit", "off 1 2 3", "unif-mode=multi", OFTEN, WHOLE),
    option("ident-limit", "off 1", "unif-mode=multi", accepts=WHOLE),
]


def _slot(number: int, priorities: str) -> list[Option]:
    when = f"slots={'|'.join(map(str, range(number, MOST_SLOTS + 1)))}"
    return [
        option(f"slot{number}-turns", "1 2 4 8 20", when, OFTEN, matching(r"[1-9]\d{0,8}")),
        option(f"slot{number}-function", _FUNCTIONS, when, 0.1, _FUNCTION),
        option(f"slot{number}-priority", priorities, when, FREE, _PRIORITY),
    ]


def _widened(row: Option) -> Option:
    """An option of `OPTIONS` for E 3. It also takes the values of the built-in strategies."""
    if row.name.startswith("queue-"):
        return replace(row, when=conditions("slots=off"))
    further = {"sine": _FILTER, "split-clauses": WHOLE, "sine-depth": WHOLE}
    return replace(row, accepts=further[row.name]) if row.name in further else row


def options_of_e3(higher_order: bool) -> list[Option]:
    """Returns the options. At their defaults, those that `OPTIONS` lacks change no strategy's name."""
    auto, *others = map(_widened, OPTIONS)
    priorities = f"{_PRIORITIES} {_MORE_PRIORITIES} {_HIGHER_ORDER_PRIORITIES * higher_order}"
    slots = [row for number in range(1, MOST_SLOTS + 1) for row in _slot(number, priorities)]
    return [auto, _SLOTS, *others, *slots, *_ONLY_IN_3, *_HIGHER_ORDER * higher_order]


_SUPPORT = "queue-conjecture=0 queue-size=1 size-priority=PreferProcessed age-priority=PreferProcessed"
_FIVE_QUEUES = (
    "queue-conjecture=4 conjecture-factor=0.3 queue-goal=1 goal-priority=SimulateSOS queue-refined=4 "
    "refined-priority=SimulateSOS refined-function=3 refined-variable=2 age-priority=PreferProcessed"
)
STARTING_STRATEGIES = [
    "presat-simplify=on",
    f"{_FIVE_QUEUES} presat-simplify=on strong-destructive-er=on",
    f"{_FIVE_QUEUES} literal-selection-strategy=SelectComplexExceptUniqMaxHorn sine=on sine-size=100",
    "literal-selection-strategy=SelectNewComplexAHP split-clauses=4 conjecture-factor=0.5 prefer-initial-clauses=on",
    f"{_SUPPORT} queue-refined=5 refined-priority=SimulateSOS queue-goal=3 goal-priority=PreferNonGoals",
    f"{_SUPPORT} queue-relevance=5 relevance-priority=SimulateSOS queue-goal=3 sine=on sine-tolerance=1.5 sine-depth=2",
    "term-ordering=LPO4 order-precedence-generation=arity queue-refined=5 split-clauses=4 split-aggressive=on",
    "queue-conjecture=0 queue-size=10 size-function=2 order-weight-generation=firstmaximal0",
    "literal-selection-strategy=NoSelection conjecture-priority=SimulateSOS sine=on sine-size=40",
    "split-clauses=7 split-aggressive=on queue-size=5",
    "term-ordering=LPO4 order-precedence-generation=invfreqconjmax literal-selection-strategy=PSelectComplex",
    "queue-conjecture=0 queue-refined=5 refined-priority=PreferGoals literal-selection-strategy=SelectNegativeLiterals",
]
