"""Tables as spreadsheets and people really save them."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run

from banditbench import InputError
from banditbench.suite.csv_table import read_csv
from banditbench.suite.tables import as_table


def read(text, horizon=2):
    Path("means.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return as_table("means.csv", Path(), horizon).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "0.9,0.25\n0.1,1",
        "\ufeffa,b\r\n0.9,0.25\r\n0.1,1\r\n",
        "a,b\r0.9,0.25\r0.1,1\r",
        "Arm 1;Arm 2\n0,9;0,25\n0,1;1\n",
        "sep=;\n0.9;0.25\n0.1;1\n",
        '"0,9","0,25"\n"0,1","1"\n',
        "0.9\t0.25\n0.1\t1\n",
        "  0.9   0.25\n  0.1   1\n",
        "Means, 2027 study,\n\n,,\nleft,right,\n0.9, 0.25,\n,,\n0.1, 1,\n\n",
        "# saved by numpy\n9.0e-01 2.5E-01\n1e-1 1\n# end\n",
        ",0,1\n0,0.9,0.25\n1,0.1,1.0\n",
        "Segment,a,b\n1,0.9,0.25\n2,0.1,1\n",
        "round;a;b\n1;90%;25 %\n2;10%;100%\n",
        "phase,a,b\nearly,0.9,0.25\nlate,0.1,1\n",
        "a,b,segment,note\n0.9,0.25,1.0,checked\n0.1,1,2.0,\n",
        ",a,b\n,0.9,0.25\n,0.1,1\n",
    ],
)
def test_one_table_in_many_forms(text):
    assert read(text) == [[0.9, 0.25], [0.1, 1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row of numbers"),
        ("0.9,0.2\n0.1\n", "line 2, value 2: it is missing"),
        ("0.9,0.2\n0.1,oops\n", "line 2, value 2: 'oops' is not a finite number"),
        ("a,b\nn/a,#N/A\n0.1,0.2\n", "line 2, value 1: 'n/a'"),
        ("a,b,c\n0.9,0.2,\n0.1,0.8,\n", "the column 'c' has no values"),
        ("0.9,nan\n", "'nan' is not a finite number"),
        ("0,1\n0.9,0.2\n0.1,0.8\n", "line 1 could be a header or values"),
        ("0,0.9,0.2\n1,0.1,0.8\n", "first column could be row numbers or values"),
        ("round,a,b\n1,0.9,0.2\n5001,0.1,0.8\n", "`changes`"),
        ("t,a\n1,0.9\n2,0.1\n3,0.2\n", "3 rounds, but the horizon is 2"),
        ("0.9;0,2\n", "both '.' and ','"),
        ("phase,a\nearly,0.2\nTotal,0.2\n", "line 3 is a summary"),
        ("0.9,0.2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_broken_or_ambiguous_is_refused(text, cause):
    with pytest.raises(InputError, match=f"means.csv: .*{cause}"):
        read(text)


@given(
    st.integers(1, 4).flatmap(
        lambda width: st.lists(st.lists(st.floats(0, 1), min_size=width, max_size=width), min_size=1, max_size=4)
    ),
    st.sampled_from([",", ";", "\t", " "]),
)
def test_any_table_reads_back(rows, separator):
    assert read_csv("\n".join(separator.join(map(repr, row)) for row in rows), None).tolist() == rows


def test_a_row_per_round_equals_a_row_per_segment():
    np.savetxt("rounds.csv", np.repeat([[0.9, 0.2], [0.1, 0.8]], [100, 200], axis=0), delimiter=",")
    by_round = run({"environment": "piecewise", "means": "rounds.csv"}, ["sw-ucb"])
    by_segment = run({"environment": "piecewise", "means": [[0.9, 0.2], [0.1, 0.8]], "changes": [101]}, ["sw-ucb"])
    np.testing.assert_array_equal(by_round.regret, by_segment.regret)
