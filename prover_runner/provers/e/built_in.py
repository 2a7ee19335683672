"""Reads the strategies that E 3 prints with `--print-strategy`, whose fields differ from its options."""

import re
from collections.abc import Iterator
from contextlib import suppress

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.e.strings import read_flags

_NEVER = str(2**63 - 1)
# By field, the option that takes its value, and the value that is E's default.
_VALUED = {
    "ordertype": ("term-ordering", ""),
    "to_weight_gen": ("order-weight-generation", "none"),
    "to_prec_gen": ("order-precedence-generation", "none"),
    "to_const_weight": ("order-constant-weight", "0"),
    "conj_only_mod": ("prec-pure-conj", "0"),
    "conj_axiom_mod": ("prec-conj-axiom", "0"),
    "axiom_only_mod": ("prec-pure-axiom", "0"),
    "skolem_mod": ("prec-skolem", "0"),
    "defpred_mod": ("prec-defpred", "0"),
    "ho_order_kind": ("ho-order-kind", "lfho"),
    "formula_def_limit": ("definitional-cnf", ""),
    "sine": ("sine", "None"),
    "heuristic_def": ("define-heuristic", ""),
    "selection_strategy": ("literal-selection-strategy", ""),
    "forward_demod": ("forward-demod-level", ""),
    "split_clauses": ("split-clauses", ""),
    "sat_check_grounding": ("satcheck", "NoGrounding"),
    "sat_check_step_limit": ("satcheck-proc-interval", _NEVER),
    "neg_ext": ("neg-ext", "off"),
    "pos_ext": ("pos-ext", "off"),
    "ext_rules_max_depth": ("ext-sup-max-depth", "-1"),
    "lift_lambdas": ("lift-lambdas", "true"),
    "lambda_to_forall": ("cnf-lambda-to-forall", "true"),
    "unroll_only_formulas": ("unroll-formulas-only", "true"),
    "elim_leibniz_max_depth": ("eliminate-leibniz-eq", "-1"),
    "prim_enum_mode": ("prim-enum-mode", "pragmatic"),
    "prim_enum_max_depth": ("prim-enum-max-depth", "-1"),
    "inst_choice_max_depth": ("inst-choice-max-depth", "-1"),
    "local_rw": ("local-rw", "false"),
    "preinstantiate_induction": ("preinstantiate-induction", "false"),
    "fool_unroll": ("fool-unroll", "true"),
    "func_proj_limit": ("func-proj-limit", "0"),
    "imit_limit": ("imit-limit", "0"),
    "ident_limit": ("ident-limit", "0"),
    "unif_mode": ("unif-mode", "single"),
    "max_unifiers": ("max-unifiers", "4"),
}
# The flags that stand for one value of a field.
_FLAGS = {
    ("rewrite_strong_rhs_inst", "true"): "--strong-rw-inst",
    ("lit_cmp", "2"): "--literal-comparison=TFOEqMax",
    ("lit_cmp", "3"): "--literal-comparison=TFOEqMin",
    ("eqdef_incrlimit", str(-(2**63))): "--no-eq-unfolding",
    ("eqdef_incrlimit", "5"): "--eq-unfold-limit=5",
    ("eqdef_incrlimit", "10"): "--eq-unfold-limit=10",
    ("add_goal_defs_pos", "true"): "--goal-defs=All",
    ("add_goal_defs_subterms", "true"): "--goal-subterm-defs",
    ("prefer_initial_clauses", "true"): "--prefer-initial-clauses",
    ("pm_type", "ParamodSim"): "--simul-paramod",
    ("pm_type", "ParamodOrientedSim"): "--oriented-simul-paramod",
    ("pm_type", "ParamodSuperSim"): "--supersimul-paramod",
    ("forward_context_sr", "true"): "--forward-context-sr",
    ("condensing", "true"): "--condense",
    ("er_varlit_destructive", "true"): "--destructive-er",
    ("er_strong_destructive", "true"): "--strong-destructive-er",
    ("er_aggressive", "true"): "--destructive-er-aggressive",
    ("split_aggressive", "true"): "--split-aggressive",
    ("split_fresh_defs", "false"): "--split-reuse-defs",
    ("use_tptp_sos", "true"): "--sos-uses-input-types",
    ("presat_interreduction", "true"): "--presat-simplify",
    ("inverse_recognition", "true"): "--inverse-recognition",
    ("replace_inj_defs", "true"): "--replace-inj-defs",
}
_OWN_CHOICE = {"order-weight-generation": "off", "order-precedence-generation": "off"}  # where the field is `none`


def read_built_in(listing: str) -> Iterator[dict[str, str]]:
    """Yields each strategy's settings. It skips the few whose heuristic is only the name of one of E's own."""
    for block in listing.split(" = \n")[1:]:
        words = []
        for field, value in re.findall(r'^ +(\w+): +"?(.*?)"? *$', block, re.MULTILINE):
            if field in _VALUED and value != _VALUED[field][1]:
                words.append(f"--{_VALUED[field][0]}={value}")
            elif (field, value) in _FLAGS:
                words.append(_FLAGS[field, value])
        with suppress(InputError):
            yield _OWN_CHOICE | read_flags(words, free_form=True)
