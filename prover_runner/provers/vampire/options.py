"""Vampire's search options, by short name. This is also the allow-list: none reads a file or changes a limit.

Conditions follow the constraints in Vampire 5.1.0's `Shell/Options.cpp`. `space.fitted_space` fits the table to a
binary. It drops what the binary lacks, such as Z3's options, and accepts any value that the binary lists for a choice.
"""

import re

from slicewise.optimizer.strategies.space import conditions
from slicewise.prover_runner.provers.option_table import FREE, OFTEN, RARE, REAL, WHOLE, matching, option

_RATIO = matching(r"(?!0+:0+$)\d{1,9}:\d{1,9}")
_PAIR = matching(r"[1-9]\d{0,8},[1-9]\d{0,8}")
_POSITIVE = matching(r"[1-9]\d{0,8}")
_DECISECONDS = matching(r"[1-9]\d{0,8}d")
_TOLERANCE = matching(r"-1|[1-9]\d{0,8}(\.\d{1,20})?")
_NAMING = matching(r"[02-9]|[1-9]\d{1,3}")

_ON = "on off"  # a switch that is on by default
_SATURATING = "sa!=fmb"
_AVATAR = "av=on"
_SINE_LEVELS = "s2a=on slsq=on s2pl!=off"
_MAGNITUDES = "10 1011 1010 1002 11 21 2 1 3 4 20 22 30 31 32 33 34 35 666 1003 1004 1666"
_SELECTIONS = f"{_MAGNITUDES} 0 " + " ".join(f"-{magnitude}" for magnitude in _MAGNITUDES.split())
_QUEUE_RATIOS = "1,1 1,4 1,2 1,16 2,1 4,1 8,1 32,1"
_TOLERANCES = "1 1.2 1.5 2 3 4 5 7 -1"
_GENERALITIES = "0 4 8 16 32 64"

_PREPROCESSING = [
    option("ss", "off axioms included", share=OFTEN),
    option("sd", "0 1 2 3 4 7 12", "ss!=off", FREE, WHOLE),
    option("st", _TOLERANCES, "ss!=off", FREE, _TOLERANCE),
    option("sgt", _GENERALITIES, "ss!=off", OFTEN, WHOLE),
    option("gtg", "off all exists_top exists_all exists_sym position"),
    option("gtgl", "1 2 3 5", "gtg!=off", OFTEN, WHOLE),
    option("nm", "8 0 2 4 6 16 32 64", "", OFTEN, _NAMING),
    option("newcnf"),
    option("ile", _ON, "newcnf=on", RARE),
    option("bce"),
    option("pel"),
    option("pels", _ON, "pel=on"),
    option("peltl", "2 1 4", "pel=on", accepts=REAL),
    option("ep", "off R RS RST RSTC", share=0.9),
    option("mep", _ON, "ep!=off", RARE),
    option("erd", _ON, share=0.9),
    option("fde", "all none unused"),
    option("fdi", "0 2 8 64", share=RARE, accepts=WHOLE),
    option("gsp", share=0.9),
    option("ins", "0 1 2 4 10", accepts=WHOLE),
    option("tgt", "off ground full"),
    option("updr", _ON, share=RARE),
    option("rp", share=0.9),
    option("si", share=RARE),
    option("rtra", share=RARE),
    # Always written, since a portfolio worker would otherwise draw its own. 0 means a fresh seed.
    option("random_seed", "1", accepts=_POSITIVE),
]

_CLAUSE_SELECTION = [
    option("s", _SELECTIONS, _SATURATING, FREE),
    option("lsd", "0 5 20 100", "s=11|-11|1011|-1011", accepts=WHOLE),
    option("awr", "1:1 1:2 1:3 1:4 1:8 1:16 1:32 1:128 1:1024 2:3 3:2 2:1 4:1 8:1 16:1", _SATURATING, FREE, _RATIO),
    option("rawr", when=_SATURATING, share=0.9),
    option("nwc", "10 1 1.5 2 3 5 15", _SATURATING, OFTEN, lambda value: REAL(value) and float(value) > 0),
    option("rnwc", when="nwc!=1"),
    option("sos", "off on all", _SATURATING, 0.7),
    option("sstl", "0 1 2", "sos=theory", FREE, WHOLE),
    option("lma", _ON, _SATURATING),
    option("lcm", "standard predicate reverse", _SATURATING),
    option("s2a", when=_SATURATING, share=0.7),
    option("s2pl", "off on no", "lcm=standard", 0.9),
    option("slsq", when=_SATURATING),
    option("slsqc", "0 1 2 3 4", "slsq=on", FREE, WHOLE),
    option("slsqr", _QUEUE_RATIOS, "slsq=on", FREE, _PAIR),
    option("slsql", _ON, "slsq=on"),
    option("s2at", _TOLERANCES, _SATURATING, OFTEN, _TOLERANCE, either=_SINE_LEVELS),
    option("s2agt", _GENERALITIES, _SATURATING, OFTEN, WHOLE, either=_SINE_LEVELS),
    option("plsq", when=_SATURATING),
    option("plsqc", "0 1 2 3", "plsq=on", OFTEN, WHOLE),
    option("plsqr", _QUEUE_RATIOS, "plsq=on", FREE, _PAIR),
    option("plsql", when="plsq=on"),
    # With a fixed horizon and no wait before the first estimate, LRS searches the same way under every limit.
    option("stl", "10d 1d 3d 30d 100d 300d 1000d 6000d", "sa=lrs", FREE, _DECISECONDS),
    option("lftc", "0", "sa=lrs"),
    option("lwlo", when="sa=lrs", share=0.9),
    option("lrd", when="sa=lrs"),
    option("lpd", _ON, "sa=lrs", RARE),
]

_ORDERING = [
    option("to", "auto_kbo kbo lpo", _SATURATING, 0.7),
    option(
        "sp",
        "frequency arity occurrence reverse_arity unary_first const_max const_min unary_frequency const_frequency "
        "reverse_frequency weighted_frequency",
        _SATURATING,
        OFTEN,
    ),
    option("spb", "none goal units goal_then_units non_intro intro", _SATURATING, 0.7),
    option(
        "kws",
        "const arity inv_arity arity_squared inv_arity_squared precedence inv_precedence frequency inv_frequency",
        "to!=lpo",
    ),
    option("isp", "top bottom", _SATURATING, RARE),
    option("kmz", when="to!=lpo", share=RARE),
]

_INFERENCES = [
    option("av", _ON, _SATURATING, 0.7),
    option("sac", when=_AVATAR),
    option("aac", "ground none", _AVATAR),
    option("add", "large on off", _AVATAR),
    option("alpa", "none false true random", _AVATAR),
    option("amm", _ON, _AVATAR, 0.9),
    option("anc", "known all all_dependent none", _AVATAR),
    option("nicw", when=_AVATAR, share=0.9),
    option("sas", "minisat cadical", share=0.9, either="av=on sa=fmb"),
    option("acc", when=f"{_AVATAR} sas!=z3", share=0.9),
    option("cn", when=_AVATAR, share=RARE),
    option("avsq", when=_AVATAR),
    option("avsqc", "0 1 2 3 4", "avsq=on", OFTEN, WHOLE),
    option("avsqr", _QUEUE_RATIOS, "avsq=on", FREE, _PAIR),
    option("avsql", when="avsq=on"),
    option("urr", "off on ec_only full", _SATURATING, 0.7),
    option("br", _ON, _SATURATING, RARE),
    option("sup", _ON, _SATURATING, RARE),
    option("sims", _ON, "sup=on", RARE),
    option("sfv", _ON, "sup=on", RARE),
    option("er", "off known filter", f"{_SATURATING} ins=0"),
    option("erml", "0 2 3", "er!=off", accepts=_NAMING),
    option("eape", _ON, "er=filter"),
    option("fd", "all off preordered", _SATURATING),
    option("bd", "off all preordered", _SATURATING, 0.7),
    option("fdtod", _ON, "fd!=off", RARE),
    option("doe", either="fd!=off bd!=off"),
    option("fgj", when=_SATURATING, share=0.9),
    option("fs", _ON, _SATURATING, RARE),
    option("fsr", _ON, _SATURATING),
    option("cts", _ON, _SATURATING, 0.9),
    option("bs", "off on unit_only", _SATURATING),
    option("bsr", "off on unit_only", _SATURATING),
    option("fsd", when=_SATURATING, share=0.9),
    option("fsdmm", "0 1 2", "fsd=on", accepts=WHOLE),
    option("bsd", when=_SATURATING, share=0.9),
    option("bsdmm", "0 1 2", "bsd=on", accepts=WHOLE),
    option("cond", "off fast on", _SATURATING),
    option("etr", when=_SATURATING, share=RARE),
    option("flr", when=_SATURATING, share=0.9),
    option("irw", when=_SATURATING, share=RARE),
    option("gs", when=_SATURATING, share=0.9),
    option("ser", when=_SATURATING, share=RARE),
    option("prc", when=_SATURATING, share=0.9),
    option("proc", when="prc=on", share=OFTEN),
    option("prac", when="prc=on av=on", share=OFTEN),
    option("prlc", when="prc=on", share=OFTEN),
    option("drc", "encompass ordering off", share=0.7, either="fd!=off bd!=off prc=on"),
]

_FINITE_MODELS = [
    option("fmbes", "sbeam contour smt", "sa=fmb", OFTEN),
    option("fmbas", "group off expand predicate function", "sa=fmb"),
    option("fmbss", "1 2 4 8 16", "sa=fmb", accepts=_POSITIVE),
    option("fmbsr", "1 1.2 1.5 2 2.5", "sa=fmb", OFTEN, REAL),
    option("fmbsso", "occurrence input_usage preprocessed_usage", "sa=fmb"),
    option("fmbswr", "1 0 2 5", "fmbes=contour", accepts=WHOLE),
    option("fmbksg", when="fmbes=sbeam"),
    option("fmbdsb", when="fmbas=group|off|expand", share=0.9),
    option("fmbuss", _ON, "sa=fmb sas=minisat"),
]

FIRST_ORDER = [
    option("sa", "lrs discount otter fmb", share=0.4),
    *_PREPROCESSING,
    *_CLAUSE_SELECTION,
    *_ORDERING,
    *_INFERENCES,
    *_FINITE_MODELS,
]

_SIMPLIFICATION = "off cautious force"
ARITHMETIC = [
    option("tha", "on off some", _SATURATING, OFTEN),
    option("thf", when=_SATURATING, share=0.9),
    option("alasca", when=_SATURATING, share=0.7),
    option("viras", _ON, "alasca=on"),
    option("alasca_demod", when="alasca=on"),
    option("alascaa", when="alasca=on"),
    option("ev", "simple off cautious force", _SATURATING, OFTEN),
    option("canc", _SIMPLIFICATION, "alasca=off"),
    option("gve", _SIMPLIFICATION, _SATURATING),
    option("asg", _SIMPLIFICATION, _SATURATING),
    option("pum", when=_SATURATING),
    option("norm_ineq", when=_SATURATING),
    option("uace", when="alasca=off", share=0.9),
    option("inw", when=_SATURATING, share=0.9),
    option("inst", when=_SATURATING, share=0.9),
    option("thsq", when=_SATURATING),
    option("thsqc", "0 8 32", "thsq=on", OFTEN, WHOLE),
    option("thsqr", _QUEUE_RATIOS, "thsq=on", FREE, _PAIR),
    option("thsqd", "8 16 32", "thsq=on", accepts=_POSITIVE),
    option("thi", "off all strong neg_eq overlap full new", _SATURATING),
    option("thigen", when="thi!=off"),
    option("thitd", when="thi!=off"),
    option("sffsmt", when="sas=z3", share=0.9),
]
# Further values of first-order options, which the search tries only on arithmetic problems.
ARITHMETIC_VALUES = {"sos": ("theory",), "sas": ("z3",)}

# For arithmetic and for higher-order problems. `auto` picks what alasca, or higher-order reasoning, needs.
ABSTRACTION = [
    option("uwa", "auto off interpreted_only one_side_interpreted one_side_constant all ground", _SATURATING, OFTEN),
    option("uwa_fpi", when=_SATURATING, share=0.9),
]
HIGHER_ORDER_VALUES = {"uwa": ("func_ext", "hol")}

DATATYPES = [
    option("tac", "off axiom rule light", _SATURATING),
    option("tar", _ON, _SATURATING, 0.9),
    option("taea", _ON, _SATURATING, 0.7),
    option("fnrw", when="newcnf=on erd=on"),
]
DATATYPE_VALUES = {"ind": ("struct", "both")}

# For arithmetic and for datatypes.
_INDUCTIVE, _ON_INTEGERS = "ind!=none", "ind=int|both"
_STRICTNESS = "none toplevel_not_in_other only_one_occurrence not_in_both always"
INDUCTION = [
    option("ind", "none int", _SATURATING),
    option("indc", "all goal goal_plus", _INDUCTIVE),
    option("indmd", "0 1 2 4", _INDUCTIVE, OFTEN, matching("[12]?[0-9]")),
    option("indoct", when=_INDUCTIVE),
    option("indgen", when=_INDUCTIVE),
    option("indgenss", "3 1 2", "indgen=on", accepts=matching("[0-9]")),
    option("indao", when=_INDUCTIVE),
    option("indn", _ON, _INDUCTIVE, RARE),
    option("indstrhyp", when=_INDUCTIVE),
    option("nui", when=_INDUCTIVE),
    option("sik", "one two three recursion", "ind=struct|both"),
    option("iik", "one two all", _ON_INTEGERS, RARE),
    option("intinddb", when=_ON_INTEGERS, share=OFTEN),
    option("intindint", "both infinite finite", _ON_INTEGERS),
    option("intindsteq", _STRICTNESS, _ON_INTEGERS),
    option("intindstcomp", _STRICTNESS, _ON_INTEGERS),
    option("intindstterm", "interpreted_constant none no_skolems", _ON_INTEGERS),
]

HIGHER_ORDER = [
    option(
        "cnfonf",
        "eager lazy_gen lazy_simp lazy_not_gen lazy_pi_sigma_gen lazy_not_gen_be_off lazy_not_be_gen conj_eager off",
        _SATURATING,
        OFTEN,
    ),
    option("fe", "off axiom abstraction", _SATURATING, OFTEN),
    option("piset", "pragmatic all all_but_not_eq not small_set and or equals pi_sigma", _SATURATING),
    option("hud", "2 0 1 3 5 10", _SATURATING, OFTEN, matching("[0-9]{1,2}")),
    option("hi", when="cnfonf=conj_eager"),
    option("cha", when=_SATURATING, share=0.9),
    option("chr", when="cha=off"),
    option("inj", when=_SATURATING),
    option("e2e", when=_SATURATING),
    option("cbe", _ON, _SATURATING),
    option("bet", when=_SATURATING, share=0.9),
    option("cs", when=_SATURATING),
    option("c", when="cs=off"),
    option("ixr", _ON, _SATURATING, 0.9),
    option("ntd", when=_SATURATING),
    option("pe", when="fe!=axiom"),
    option("foolp", when=_SATURATING, share=0.9),
    option("hsq", when=_SATURATING),
    option("hsqr", _QUEUE_RATIOS, "hsq=on", FREE, _PAIR),
    option("hsqc", "0 2 4 30", "hsq=on", OFTEN, WHOLE),
    option("hsql", _ON, "hsq=on"),
    option("hsqaw", "1 0 4", "hsq=on", accepts=WHOLE),
    option("hsqlw", "1 0 5", "hsq=on", accepts=WHOLE),
    option("tsa", _ON, "tgt!=off", RARE),
]

# Combinations that Vampire refuses.
FORBIDDEN = [
    conditions(clause)
    for clause in (
        "fs=off fsr=on",
        "fs=off bs!=off",
        "sa=fmb ep=RSTC",
        "fmbas=expand fmbes=contour",
        "urr=full av=off",
        "prc=on uwa!=auto|off",
        "sa=fmb sas=z3",
        "to=qkbo|lakbo alasca=off",
        "fnrw=on newcnf=off",
        "fnrw=on erd=off",
        "sik=recursion|all newcnf=off",
        "sik=recursion|all erd=off",
    )
]

# Combinations that give wrong answers, with the reason. Portfolios skip the slices that meet the first condition.
KNOWN_UNSOUND = {
    conditions("uwa=alasca_one_interp|alasca_can_abstract|alasca_main|alasca_main_floor alasca=off"): (
        "uwa=alasca_* without alasca=on is known to refute satisfiable arithmetic"
    ),
}

# The present short names of options that had none, or a different one, before Vampire 5.0.
SHORT_NAMES = {
    "lrs_first_time_check": "lftc",
    "extensionality_max_length": "erml",
    "extensionality_allow_pos_eq": "eape",
}

# Strategies that cross-check the answers of others. They differ widely, and use nothing experimental.
PLAIN = ["sa=lrs stl=100d", "sa=discount av=off sp=arity nwc=1 s=1011 awr=1:4"]
PLAIN_FOR_ARITHMETIC = ["sa=otter alasca=on nwc=1", "sa=discount sas=z3"]
PLAIN_FOR_MODELS = ["sa=fmb"]

# Options that a strategy's name has even at their defaults, because the binary's own default differs or may vary.
ALWAYS_WRITTEN = frozenset({"random_seed", "stl", "lftc"})

# Long names of the options about files, limits, input and output. A user's space may have any other option.
NOT_FOR_SEARCH = re.compile(
    r".*(file|output|print|proof|show|export|latex|directory|schedule|_limit|help|explain|statistics|sample|_options?).*"
    r"|.*(_precedence|_weights)|include|input_syntax|mode|intent|cores|slowness|decode|encode|interactive|manual_cs"
    r"|traceback|thanks|ignore_.*|problem_name|test_id|time_statistics"
)
# What a user's space may give to an option that lists no choices: numbers, separated by commas.
NUMBERS = matching(r"-?\d{1,9}(\.\d{1,20})?(,-?\d{1,9}(\.\d{1,20})?)*")
