"""Vampire's search options, by short name. This is also the allow-list: none reads a file or changes a limit.

Conditions follow the constraints in Vampire 5.1.0's `Shell/Options.cpp`. The adapter fits the list to a binary.
"""

import re

from optimizer.space import conditions
from prover_runner.provers.option_table import FREE, OFTEN, RARE, REAL, WHOLE, option

_RATIO = re.compile(r"(?!0+:0+$)\d{1,9}:\d{1,9}", re.ASCII).fullmatch
_PAIR = re.compile(r"[1-9]\d{0,8},[1-9]\d{0,8}", re.ASCII).fullmatch
_POSITIVE = re.compile(r"[1-9]\d{0,8}", re.ASCII).fullmatch
_DECISECONDS = re.compile(r"[1-9]\d{0,8}d", re.ASCII).fullmatch
_TOLERANCE = re.compile(r"-1|[1-9]\d{0,8}(\.\d{1,9})?", re.ASCII).fullmatch
_NAMING = re.compile(r"[02-9]|[1-9]\d{1,3}", re.ASCII).fullmatch

_ON = "on off"
_SATURATING = "sa!=fmb"
_AVATAR = "av=on"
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
    option("lma", _ON, _SATURATING),
    option("lcm", "standard predicate reverse", _SATURATING),
    option("s2a", when=_SATURATING, share=0.7),
    option("s2at", _TOLERANCES, "s2a=on", OFTEN, _TOLERANCE),
    option("s2agt", _GENERALITIES, "s2a=on", OFTEN, WHOLE),
    option("s2pl", "off on no", "lcm=standard", 0.9),
    option("slsq", when=_SATURATING),
    option("slsqc", "0 1 2 3 4", "slsq=on", FREE, WHOLE),
    option("slsqr", _QUEUE_RATIOS, "slsq=on", FREE, _PAIR),
    option("slsql", _ON, "slsq=on"),
    option("plsq", when=_SATURATING),
    option("plsqc", "0 1 2 3", "plsq=on", OFTEN, WHOLE),
    option("plsqr", _QUEUE_RATIOS, "plsq=on", FREE, _PAIR),
    option("plsql", when="plsq=on"),
    # With a fixed horizon and no wait before the first estimate, LRS searches alike under every limit.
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
    option("kmz", when="to!=lpo", share=RARE),
]

_INFERENCES = [
    option("av", _ON, _SATURATING, 0.7),
    option("sac", when=_AVATAR),
    option("aac", "ground none", _AVATAR),
    option("acc", when=_AVATAR, share=0.9),
    option("add", "large on off", _AVATAR),
    option("alpa", "none false true random", _AVATAR),
    option("amm", _ON, _AVATAR, 0.9),
    option("anc", "known all all_dependent none", _AVATAR),
    option("nicw", when=_AVATAR, share=0.9),
    option("sas", "minisat cadical", _AVATAR, 0.9),
    option("avsq", when=_AVATAR),
    option("avsqc", "0 1 2 3 4", "avsq=on", OFTEN, WHOLE),
    option("avsqr", _QUEUE_RATIOS, "avsq=on", FREE, _PAIR),
    option("avsql", when="avsq=on"),
    option("urr", "off on ec_only full", _SATURATING, 0.7),
    option("br", _ON, "urr!=off"),
    option("sup", _ON, _SATURATING, RARE),
    option("sims", _ON, "sup=on", RARE),
    option("sfv", _ON, "sup=on", RARE),
    option("er", "off known filter", f"{_SATURATING} ins=0"),
    option("erml", "0 2 3", "er!=off"),
    option("eape", _ON, "er=filter"),
    option("fd", "all off preordered", _SATURATING),
    option("bd", "off all preordered", _SATURATING, 0.7),
    option("drc", "encompass ordering off", "fd!=off", 0.7),
    option("fdtod", _ON, "fd!=off", RARE),
    option("doe", when="fd!=off"),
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
]

_FINITE_MODELS = [
    option("fmbes", "sbeam contour", "sa=fmb", OFTEN),
    option("fmbas", "group off expand predicate function", "sa=fmb"),
    option("fmbss", "1 2 4 8 16", "sa=fmb", accepts=_POSITIVE),
    option("fmbsr", "1 1.2 1.5 2 2.5", "sa=fmb", OFTEN, REAL),
    option("fmbsso", "occurrence input_usage preprocessed_usage", "sa=fmb"),
    option("fmbswr", "1 0 2 5", "fmbes=contour", accepts=WHOLE),
    option("fmbksg", when="fmbes=sbeam"),
    option("fmbdsb", when="fmbas=group|off|expand", share=0.9),
    option("fmbuss", _ON, "sa=fmb"),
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
    # The alasca_* values are left out: without `alasca` they refute satisfiable problems, and `auto` picks one with it.
    option("uwa", "auto off interpreted_only one_side_interpreted one_side_constant all ground", "alasca=off", OFTEN),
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
    # TPTP has no datatypes, so induction is over the integers.
    option("ind", "none int", _SATURATING, 0.9),
    option("indc", "all goal goal_plus", "ind=int"),
    option("indmd", "0 1 2 4", "ind=int", OFTEN),
    option("indoct", when="ind=int"),
    option("indgen", when="ind=int"),
    option("intinddb", when="ind=int", share=OFTEN),
    option("intindint", "both infinite finite", "ind=int"),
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
    option("hud", "2 0 1 3 5 10", _SATURATING, OFTEN, re.compile("[0-9]{1,2}").fullmatch),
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
]

FORBIDDEN = [
    conditions(clause)
    for clause in (
        "fs=off fsr=on",
        "fs=off bs!=off",
        "sa=fmb ep=RSTC",
        "fmbas=expand fmbes=contour",
        "urr=full av=off",
        "prc=on uwa!=auto|off",
    )
]

# Where the search's default is not the binary's, or where the binary's must not be relied on.
ALWAYS_WRITTEN = frozenset({"random_seed", "stl", "lftc"})

# A user's own space may have any other option of the binary, but for those about files, limits, input and output.
NOT_FOR_SEARCH = re.compile(
    r".*(file|output|print|proof|show|export|latex|directory|schedule|_limit|help|explain|statistics|sample|_options?).*"
    r"|.*(_precedence|_weights)|include|input_syntax|mode|intent|cores|slowness|decode|encode|interactive|manual_cs"
    r"|traceback|thanks|ignore_.*|problem_name|test_id|time_statistics"
)
NUMBERS = re.compile(r"-?\d{1,9}(\.\d{1,20})?(,-?\d{1,9}(\.\d{1,20})?)*", re.ASCII).fullmatch
