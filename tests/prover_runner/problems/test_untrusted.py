import pytest
from support import write

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.problems.untrusted import ConfinedReader, UnsafeError, screen


@pytest.fixture
def upload(tmp_path):
    """An uploaded set with one axiom file, beside a file that is not part of it."""
    write(tmp_path / "outside.ax", "fof(a,axiom,p).")
    write(tmp_path / "set/inside.ax", "fof(a,axiom,p).")
    return tmp_path / "set"


@pytest.mark.parametrize("name", ["inside.ax", "../inside.ax"])
def test_an_include_is_found_within_the_upload(upload, name):
    problem = ConfinedReader(upload).read(write(upload / "deep/a.p", f"include('{name}')."))
    assert problem.features["included_formulas"] == 1


@pytest.mark.parametrize("name", ["../outside.ax", "deep/../../outside.ax", "{parent}/outside.ax"])
def test_an_include_may_not_lead_out_of_the_upload(upload, name):
    with pytest.raises(UnsafeError, match="leads out"):
        ConfinedReader(upload).read(write(upload / "a.p", f"include('{name.format(parent=upload.parent)}')."))


def test_neither_the_folders_above_an_upload_nor_tptp_are_searched(upload, monkeypatch):
    monkeypatch.setenv("TPTP", str(upload.parent))
    path = write(upload / "a.p", "include('outside.ax').")
    for root in (upload, None):
        with pytest.raises(InputError, match="not among the uploaded files"):
            ConfinedReader(root).read(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vampire(option,time_limit,1).", "sets options"),
        ("fof(a,axiom,p). # a comment", "for a comment"),
        ("fof('a\nb',axiom,p).", "must end on its line"),
        ("include('/a.ax').", "must be relative"),
    ],
)
def test_text_that_a_prover_could_read_differently_is_refused(text, message):
    with pytest.raises(UnsafeError, match=message):
        screen(text.encode())
