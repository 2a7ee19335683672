import gzip
import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, needs_shared, quick, write

from slicewise.optimizer.errors import InputError
from slicewise.optimizer.values import Status
from slicewise.prover_runner.execution.runner import Runner
from slicewise.prover_runner.problems import files as problem_files
from slicewise.prover_runner.problems import reader
from slicewise.prover_runner.problems.examples import algebra, puzzles
from slicewise.prover_runner.problems.languages.tptp.features import features, summarise
from slicewise.prover_runner.problems.languages.tptp.scanner import scan
from slicewise.prover_runner.problems.languages.tptp.tokenizer import TptpSyntaxError
from slicewise.prover_runner.problems.quick_read import quick_read
from slicewise.prover_runner.problems.reader import ProblemReader
from slicewise.prover_runner.problems.sets.discovery import collect, find_problems
from slicewise.prover_runner.provers.registry import load_prover


def features_of(text):
    return features([summarise(scan(text.encode()), None)])


def read(path):
    return ProblemReader().read(path)


def assert_has(found, **expected):
    assert {name: found[name] for name in expected} == expected


def test_counts_of_a_first_order_problem():
    found = features_of(
        "fof(a, axiom, ! [X, Y] : (p(f(X, g(Y)), c) => ? [Z] : (Z != X | ~ q)), file('x', y(z)))."
        "fof(b, conjecture, f(c, c) = c)."
    )
    assert len(found) >= 40
    assert_has(found, formulas=2, conjectures=1, atoms=4, equality_atoms=2, negations=2, implications=1)
    assert_has(found, universal_variables=2, existential_variables=1, variable_equalities=1, max_term_depth=3)
    assert_has(found, predicates=2, propositions=1, functions=3, constants=1, goal_symbols=2, ground_formulas=1)


def test_counts_of_clauses():
    found = features_of("cnf(a, axiom, p(X) | p(Y) | ~ q(X)). cnf(b, negated_conjecture, a != b).")
    assert_has(found, variables=2, non_horn_clauses=1, negative_clauses=1, unit_equalities=1, max_atoms=3)


def test_counts_of_typed_and_higher_order_problems():
    typed = features_of("tff(f, type, f: ($int * $int) > $int). tff(a, axiom, ! [X: $int] : $less(X, f(X, -1.5e+3))).")
    assert_has(typed, type_declarations=1, atoms=1, numerals=1, arithmetic_occurrences=5, functions=2, type_arrows=1)
    higher = features_of("thf(a, axiom, ! [P: $i > $o] : ((P @ c) <=> ((^ [X: $i] : (P @ X)) @ c))).")
    assert_has(higher, thf_formulas=1, lambda_variables=1, applications=3, equivalences=1)


def test_keywords_are_ordinary_names(tmp_path):
    text = """% include('gone.ax').
        /* fof(x,conjecture,$false). */
        fof(1,axiom,include(fof)).
        fof('b). % c',axiom,'50%'(cnf)).
        fof(c,conjecture,('include'(fof) & '50%'(cnf)))."""
    assert_has(read(write(tmp_path / "a.p", text)).features, formulas=3, conjectures=1, predicates=2)


@quick
@given(
    st.sampled_from([algebra.set_identity, algebra.group_identity, puzzles.graph_colouring, puzzles.knowledge_base]),
    st.integers(0, 10**6),
)
def test_features_survive_reordering_and_renaming(generate, seed):
    rng = Random(seed)
    statements = list(generate(rng, 0.2).statements)
    keywords = {"cnf", "fof", "axiom", "conjecture", "negated_conjecture"}
    shuffled = "\n".join(rng.sample(statements, len(statements)))
    renamed = re.sub(r"\w+", lambda word: word[0] if word[0] in keywords else f"{word[0]}_{seed}", shuffled)
    assert features_of(renamed) == features_of(" ".join(statements))


@quick
@given(st.lists(st.sampled_from([*"()[],.'\"%!?:=~|&\\\n 1Xa", "fof(a,axiom,", "include(", ").", "/*", "*/", "é"])))
def test_any_text_is_scanned_or_refused_with_its_line(pieces):
    try:
        assert features_of("".join(pieces))["formulas"] >= 0
    except TptpSyntaxError as error:
        assert str(error).startswith("line ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fof(a,axiom,p).\nfof(b,axiom,(p).", "line 2: a bracket that is never closed"),
        ("fof(a,axiom,p)\nfof(b,axiom,p).", "line 1: expected cnf"),
        ("\n\nfof(a,axiom,p q).", "line 3: a missing operator"),
        ("fof(a,axiom,'p).", "a quotation that never ends"),
        ("% nothing", "holds no formula"),
        ("fof(a,conjecture,p). fof(b,conjecture,q).", "has 2 conjectures"),
        ("include('a.p').", "forms a cycle"),
        ("include('gone.ax').", "'gone.ax' not found"),
    ],
)
def test_bad_problems_are_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path / "a.p", text))


def test_includes_are_found_in_the_library_root_and_in_tptp(tmp_path, monkeypatch):
    write(tmp_path / "lib/Axioms/A.ax", "fof(a,axiom,p). fof(b,axiom,q).")
    text = "% Status : Theorem\ninclude('Axioms/A.ax',[a]). fof(c,conjecture,p)."
    inside = read(write(tmp_path / "lib/Problems/PUZ/PUZ001+1.p", text))
    assert (inside.root, inside.expected, inside.features["formulas"]) == (tmp_path / "lib", Status.PROVED, 2)
    monkeypatch.setenv("TPTP", str(tmp_path / "lib"))
    outside = read(write(tmp_path / "elsewhere/a.p", text))
    assert (outside.root, outside.digest) == (inside.root, inside.digest)
    write(tmp_path / "lib/Axioms/A.ax", "fof(a,axiom,r).")
    assert read(outside.path).digest != outside.digest


def test_a_shared_include_is_scanned_once(tmp_path, monkeypatch):
    write(tmp_path / "A.ax", "fof(a,axiom,p).")
    files = [write(tmp_path / f"{name}.p", f"include('A.ax'). fof(c,conjecture,{name}).") for name in "xyz"]
    scanned = []
    monkeypatch.setattr(reader, "scan", lambda text: scanned.append(text) or scan(text))
    assert len(collect(files).problems) == 3
    assert len(scanned) == 4


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("é b.P", lambda text: text.replace(b"\n", b"\r\n")),
        ("a.p", lambda text: b"\xef\xbb\xbf" + text),
        ("a.p.gz", gzip.compress),
    ],
)
def test_files_as_people_save_them_are_the_same_problem(tmp_path, name, save):
    write(tmp_path / "Axioms/A.ax", "fof(a,axiom,p).")
    text = b"% Lo\xefc\ninclude('Axioms/A.ax').\nfof(c,conjecture,p).\n"
    clean = read(write(tmp_path / "clean.p", text))
    (other,) = collect(find_problems([write(tmp_path / "other" / name, save(text)).parent])).problems
    assert (other.digest, other.features) == (clean.digest, clean.features)
    prover = load_prover("e")
    with Runner(prover, 1000) as runner:
        assert runner.run([prover.binary, "--auto"], other, 5).status is Status.PROVED


@pytest.mark.parametrize(("name", "save"), [("a.p", bytes), ("a.p.gz", gzip.compress)])
def test_the_size_limit_applies_to_the_unpacked_text(tmp_path, monkeypatch, name, save):
    monkeypatch.setattr(problem_files, "MAX_FILE_BYTES", 1000)
    text = b"fof(a,axiom,p).".ljust(1000)
    assert read(write(tmp_path / name, save(text))).features["formulas"] == 1
    with pytest.raises(InputError, match="than the limit of 1000 bytes"):
        read(write(tmp_path / name, save(text + b" ")))


def test_lists_name_problems_and_a_bad_one_is_set_aside(tmp_path):
    write(tmp_path / "a.p", "fof(a,axiom,p).")
    for name in "bc":
        write(tmp_path / f"{name}.p", "include('gone.ax').")
    collection = collect(find_problems([write(tmp_path / "all.txt", "\ufeff# three\r\na.p\r\n\r\nb.p \r\nc.p")]))
    assert [problem.path.name for problem in collection.problems] == ["a.p"]
    assert [len(files) for files in collection.skipped.values()] == [2]
    with pytest.raises(InputError, match=r"line 2: no such problem: d\.p"):
        find_problems([write(tmp_path / "bad.txt", "a.p\nd.p")])


def test_the_examples_are_many_and_of_both_answers(examples):
    found = collect(find_problems([examples]))
    assert not found.skipped
    assert len({problem.digest for problem in found.problems}) >= 150
    assert {problem.expected for problem in found.problems} == {Status.PROVED, Status.SATISFIABLE}


@needs_shared
def test_counts_agree_with_the_tptp_headers():
    found = collect(find_problems([SHARED / "problems/tptp"]))
    assert (len(found.problems), found.skipped) == (1480, {})
    for problem in found.problems:
        counts = problem.features
        if not (counts["tff_formulas"] or counts["thf_formulas"] or counts["included_formulas"]):
            header = re.search(r"Syntax.*?(\d+).*\n.*?(\d+) *\( *(\d+) equ", problem.path.read_text(errors="replace"))
            assert tuple(map(int, header.groups())) == (counts["formulas"], counts["atoms"], counts["equality_atoms"])


def test_a_list_may_be_gzipped(tmp_path):
    problem = write(tmp_path / "a é.p", "fof(a,axiom,p).")
    assert find_problems([write(tmp_path / "LIST.TXT.GZ", gzip.compress("# mine\r\n\r\na é.p\r\n".encode()))]) == [
        problem
    ]


@pytest.mark.parametrize(
    ("text", "ordinary"),
    [
        ("% a conjecture to include\ninclude('Axioms/A.ax').\nfof(c,conjecture,q).", True),
        ("include('Axioms/A.ax',[a]).\nfof(c,conjecture,q).", False),
        ("include('Axioms/C.ax').\nfof(c,conjecture,q).", False),
        ("include('gone.ax').\nfof(c,conjecture,q).", False),
        ("include('Problems/a.p').\nfof(c,axiom,q).", False),
        ("/*\nfof(c,conjecture,q). */", False),
    ],
)
def test_the_quick_read_agrees_with_the_reader_or_declines(tmp_path, text, ordinary):
    write(tmp_path / "Axioms/A.ax", "fof(a,axiom,p).")
    write(tmp_path / "Axioms/C.ax", "fof(a,conjecture,p).")
    path = write(tmp_path / "Problems/a.p", text)
    assert quick_read(path).root == ProblemReader().read(path).root if ordinary else quick_read(path) is None
