"""Snapshots and digests, on data of any shape."""

import copy
import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from banditbench.provenance.digests import Digest
from banditbench.provenance.identity import Identity
from banditbench.provenance.snapshots import Snapshot

LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3)
VALUES = st.recursive(
    LEAVES | st.sets(st.text(max_size=2), max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=8,
)


@given(VALUES, VALUES)
def test_a_digest_follows_the_value_and_not_the_object(one, other):
    assert Digest(one).text == Digest(copy.deepcopy(one)).text
    if one != other:
        assert Digest(one).text != Digest(other).text


@given(VALUES)
def test_a_copy_equals_its_original_and_shares_nothing_with_it(value):
    class Holder:
        kept = [value]  # noqa: RUF012
        counts = np.zeros(2)

    snapshot = Snapshot(Holder)
    for _ in range(2):
        with snapshot.copy() as fresh:
            assert fresh.kept == [value] and not fresh.counts.any() and Digest(fresh).text == Digest(Holder).text
            fresh.kept.append(1)
            fresh.counts += 1
    assert Holder.kept == [value] and not Holder.counts.any()


def test_functions_that_share_a_variable_still_share_it():
    count = 0

    def add():
        nonlocal count
        count += 1

    with Snapshot((add, lambda: count)).copy() as (fresh_add, read):
        fresh_add()
        assert (read(), count) == (1, 0)


def test_a_read_only_array_is_not_copied():
    table = np.arange(9.0)
    table.flags.writeable = False
    with Snapshot(table).copy() as fresh:
        assert np.shares_memory(fresh, table) and not fresh.flags.writeable


def test_what_cannot_be_read_is_named_and_never_taken_for_unchanged():
    chain = []
    for _ in range(100_000):
        chain = [chain]
    assert Digest(each for each in [1]).unreadable == ["a generator"]
    assert Digest(chain).unreadable == ["objects that are nested too deeply"]


def test_two_lambdas_on_one_line_have_their_own_identities():
    first, second = (lambda: 1), (lambda: 2)
    assert Identity(first).text != Identity(second).text


def test_a_digest_tells_apart_what_a_run_could():
    base = np.zeros(3)
    assert Digest(base, base[:2]).text != Digest(base, base[:2].copy()).text
    assert Digest(np.ma.polyfit).text != Digest(np.polynomial.polynomial.polyfit).text
    assert Digest([10**5000]).text != Digest([10**5000 + 1]).text
    assert Digest(itertools.count(np.int64(1))).unreadable
