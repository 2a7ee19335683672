"""cvc5's search options, and strategies to start from.

Left out are those that change the problem's meaning or assume something of it (`arith-no-partial-fun`, `quant-fun-wd`,
`fmf-fun`, `fmf-mbqi=trust`), those that its manual calls experimental (`solve-int-as-bv`, `solve-bv-as-int`, `fp-exp`),
and those that it refuses in most logics or with unsat cores, such as `bitblast=eager` and `unconstrained-simp`.
"""

from slicewise.prover_runner.provers.option_table import FREE, OFTEN, RARE, WHOLE
from slicewise.prover_runner.provers.smt.solver import Table, choice

_NON_LINEAR = "nl-ext!=none"
_MATCHING = "e-matching!=false"
_CONFLICTS = "cbqi!=false"
_ENUMERATION = "enum-inst=true"
_SEEDS = "1 2 3"

_GENERAL = [
    choice("decision", "internal justification stoponly", share=OFTEN),
    choice("jh-rlv-order", "true", "decision!=internal"),
    choice("jh-skolem", "last", "decision!=internal", RARE),
    choice("jh-skolem-rlv", "always", "decision!=internal", RARE),
    choice("sat-random-seed", _SEEDS, accepts=WHOLE),
    choice("random-freq", "0.02 0.1", share=RARE),
    choice("restart-int-base", "10 100", share=RARE, accepts=WHOLE),
    choice("restart-int-inc", "1.5", share=RARE),
    choice("minisat-simplification", "none clause-elim", share=RARE),
    choice("theoryof-mode", "type term", share=RARE),
    # Preprocessing
    choice("simplification", "none", share=0.7),
    choice("repeat-simp", "true", "simplification!=none", RARE),
    choice("simplification-bcp", "true", "simplification!=none", RARE),
    choice("static-learning", "false", share=RARE),
    choice("ext-rew-prep", "use agg", share=0.9),
    # Arithmetic
    choice("arith-rewrite-equalities", "true false", share=0.9),
    choice("arith-prop", "none unate bi", share=RARE),
    choice("arith-brab", "false", share=0.9),
    choice("unate-lemmas", "none eqs ineqs", share=RARE),
    choice("error-selection-rule", "varord max sum", share=RARE),
    choice("use-soi", "true", share=RARE),
    choice("restrict-pivots", "false", share=RARE),
    choice("new-prop", "false", share=RARE),
    choice("dio-solver", "false", share=RARE),
    choice("cut-all-bounded", "true", share=RARE),
    choice("nl-ext", "light none", share=0.9),
    choice("nl-ext-tplanes", "true false", _NON_LINEAR),
    choice("nl-ext-tplanes-interleave", "true", f"{_NON_LINEAR} nl-ext-tplanes!=false"),
    choice("nl-ext-factor", "false", _NON_LINEAR, RARE),
    choice("nl-ext-rewrite", "false", _NON_LINEAR, RARE),
    choice("nl-ext-rbound", "true", _NON_LINEAR, RARE),
    choice("nl-ext-ent-conf", "true", _NON_LINEAR, RARE),
    choice("nl-ext-split-zero", "true", _NON_LINEAR, RARE),
    choice("nl-ext-purify", "true", _NON_LINEAR, RARE),
    # Arrays, datatypes and strings
    choice("arrays-eager-index", "false", share=RARE),
    choice("arrays-eager-lemmas", "true", share=RARE),
    choice("dt-binary-split", "true", share=RARE),
    choice("dt-infer-as-lemmas", "true", share=RARE),
    choice("dt-share-sel", "true false", share=RARE),
    choice("strings-fmf", "true", share=RARE),
]

_QUANTIFIERS = [
    choice("enum-inst", "true", share=FREE),
    choice("enum-inst-interleave", "true", _ENUMERATION),
    choice("enum-inst-sum", "true", _ENUMERATION),
    choice("enum-inst-stratify", "true", _ENUMERATION, 0.9),
    choice("enum-inst-rd", "false", _ENUMERATION, 0.9),
    choice("e-matching", "false true", share=0.9),
    choice("trigger-sel", "max min-s-max min-s-all all", _MATCHING, OFTEN),
    choice("trigger-active-sel", "min max", _MATCHING, RARE),
    choice("relevant-triggers", "true", _MATCHING),
    choice("relational-triggers", "true", _MATCHING, 0.9),
    choice("purify-triggers", "true", _MATCHING, 0.9),
    choice("partial-triggers", "true", _MATCHING, RARE),
    choice("increment-triggers", "false", _MATCHING, RARE),
    choice("cons-exp-triggers", "true", _MATCHING, RARE),
    choice("multi-trigger-when-single", "true", _MATCHING),
    choice("multi-trigger-priority", "true", _MATCHING),
    choice("multi-trigger-cache", "true", _MATCHING, 0.9),
    choice("multi-trigger-linear", "false", _MATCHING),
    choice("user-pat", "use resort ignore interleave", _MATCHING, 0.9),
    choice("literal-matching", "none agg-predicate agg", _MATCHING, RARE),
    choice("cbqi", "false", share=0.7),
    choice("cbqi-mode", "conflict", _CONFLICTS, 0.9),
    choice("cbqi-all-conflict", "true", _CONFLICTS, 0.9),
    choice("cbqi-tconstraint", "true", _CONFLICTS, 0.9),
    choice("cegqi", "false true"),
    choice("cegqi-all", "true", "cegqi!=false", RARE),
    choice("cegqi-innermost", "false", "cegqi!=false", RARE),
    choice("cegqi-multi-inst", "true", "cegqi!=false", RARE),
    choice("finite-model-find", "true", share=0.9),
    choice("fmf-mbqi", "none", "finite-model-find=true"),
    choice("uf-ss", "no-minimal", "finite-model-find=true"),
    choice("fmf-bound", "true", share=RARE),
    choice("mbqi", "true", share=RARE),
    choice("sygus-inst", "true", share=RARE),
    choice("quant-ind", "true", share=RARE),
    choice("inst-when", "full full-delay full-delay-last-call last-call", share=0.7),
    choice("inst-when-phase", "1 4", share=0.9),
    choice("inst-no-entail", "false"),
    choice("inst-max-level", "1 2 4", share=RARE, accepts=WHOLE),
    choice("term-db-mode", "relevant all"),
    choice("quant-rep-mode", "ee depth", share=0.9),
    choice("register-quant-body-terms", "true", share=RARE),
    choice("quant-dsplit", "none agg", share=RARE),
    # Preprocessing
    choice("pre-skolem-quant", "on agg"),
    choice("miniscope-quant", "off conj fv agg"),
    choice("prenex-quant", "none"),
    choice("ite-lift-quant", "none all", share=0.9),
    choice("cond-var-split-quant", "off agg", share=0.9),
    choice("var-elim-quant", "false", share=0.9),
    choice("var-ineq-elim-quant", "false", share=RARE),
    choice("dt-var-exp-quant", "false", share=RARE),
    choice("ext-rewrite-quant", "true", share=RARE),
    choice("macros-quant", "true"),
    choice("macros-quant-mode", "all ground", "macros-quant=true", OFTEN),
]

_BIT_VECTORS = [
    choice("bv-solver", "bitblast-internal"),
    choice("bv-to-bool", "true"),
    choice("bitwise-eq", "false", share=0.9),
    choice("bv-propagate", "false", share=0.9),
    choice("eager-arith-bv-conv", "true"),
]

# The settings that cvc5's authors run at SMT-COMP, where the space has them.
_WITH_ENUMERATION = [
    "",
    "simplification=none",
    "e-matching=false",
    "e-matching=false enum-inst-sum=true",
    "relevant-triggers=true",
    "trigger-sel=max",
    "multi-trigger-when-single=true",
    "multi-trigger-when-single=true multi-trigger-priority=true",
    "multi-trigger-cache=true",
    "multi-trigger-linear=false",
    "pre-skolem-quant=on",
    "inst-when=full",
    "e-matching=false cbqi=false",
    "quant-ind=true",
    "decision=internal simplification=none inst-no-entail=false cbqi=false",
    "decision=internal enum-inst-sum=true",
    "term-db-mode=relevant",
    "enum-inst-interleave=true",
    "nl-ext-tplanes=true",
]
_OTHERS = [
    "finite-model-find=true fmf-mbqi=none",
    "finite-model-find=true decision=internal",
    "finite-model-find=true macros-quant=true macros-quant-mode=all",
    "finite-model-find=true e-matching=true",
    "sygus-inst=true",
    "mbqi=true cegqi=false",
    "nl-ext-tplanes=true decision=justification",
    "nl-ext-tplanes=false decision=internal",
    "nl-ext-tplanes=true decision=internal arith-brab=false",
    "restrict-pivots=false use-soi=true",
    "arrays-eager-index=false arrays-eager-lemmas=true decision=justification",
    "decision=stoponly",
    "strings-fmf=true",
]

TABLE = Table(
    _GENERAL,
    _QUANTIFIERS,
    _BIT_VECTORS,
    starting=[*(f"{_ENUMERATION} {text}" for text in _WITH_ENUMERATION), *_OTHERS],
    plain=[f"{_ENUMERATION} simplification=none", "finite-model-find=true"],
)
