from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from qurious.devices import Cost
from qurious.errors import InputError
from qurious.store import load_bundle, save


def round_trip(value):
    with TemporaryDirectory() as folder:
        save(Cost(), path := Path(folder, "file"), preprocessor=value)
        return load_bundle(path).preprocessor


keys = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
scalars = (
    arrays.scalar_dtypes().flatmap(lambda dtype: arrays.arrays(dtype, ())).map(lambda a: a[()])
)
values = st.recursive(
    keys | st.floats() | st.complex_numbers() | scalars,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(keys, inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None, database=None)
@given(values)
def test_values_keep_their_types_and_digits(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        {"array": 0},
        {(1, 2): frozenset({3}), np.str_("é"): {4}, np.str_(""): -0.0},
        complex(-0.0, -0.0),
        np.array([["a", None], [1, 2.5]], object),
        np.fromiter([(1, 2), (3, 4)], object),
        np.empty((0, 2), object),
        np.array(["a", "鸢"], np.dtypes.StringDType()),
        Cost(1, np.int64(2), 3, 0.5),
    ],
    ids=repr,
)
def test_awkward_values(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize("wrap", [np.random.RandomState, np.random.Generator])
@pytest.mark.parametrize("bits", [np.random.MT19937, np.random.PCG64, np.random.Philox])
def test_a_generator_goes_on_where_it_stood(wrap, bits):
    random = wrap(bits(0))
    random.normal()
    assert round_trip(random).normal(size=3).tolist() == random.normal(size=3).tolist()


def test_what_was_shared_is_still_shared():
    cost = Cost(1)
    first, second, other = round_trip([cost, cost, Cost(1)])
    assert first is second
    assert first is not other


def test_a_refusal_says_where_the_value_is():
    with pytest.raises(InputError, match=r"preprocessor\['a'\]\[1\] must be plain data"):
        round_trip({"a": [1, print]})


def test_a_class_that_only_shares_our_name_is_refused():
    with pytest.raises(InputError, match="qurious's own classes"):
        round_trip(type("Cost", (Cost,), {})())
