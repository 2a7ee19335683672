import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import quick

from slicewise.optimizer.errors import InputError
from slicewise.prover_runner.provers.vampire.strings import decode, encode


@quick
@given(
    st.sampled_from(["lrs", "discount", "otter", "fmb"]),
    st.integers(-1666, 1666),
    st.tuples(st.integers(0, 99), st.integers(1, 99)),
    st.dictionaries(
        st.from_regex(r"[b-r][a-z0-9_]{1,6}", fullmatch=True), st.from_regex(r"[a-z0-9_,.]{1,8}", fullmatch=True)
    ),
    st.integers(0, 9999),
)
def test_vampire_strings_come_back_as_they_were(algorithm, selection, ratio, rest, time):
    options = {"sa": algorithm, "s": str(selection), "awr": "{}:{}".format(*ratio), **rest}
    assert decode(f"{encode(options)}_{time}") == (options, time)


@pytest.mark.parametrize("text", ["ins+10_1_1", "lrs+10", "lrs+10_1_av=off:sos_1", "lrs+10_1_av=off; rm_1"])
def test_malformed_vampire_strings_are_refused(text):
    with pytest.raises(InputError):
        decode(text)
