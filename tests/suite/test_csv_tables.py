"""Tables as spreadsheets and people really save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run

from banditbench import InputError
from banditbench.suite.sheets.text import read_text_table
from banditbench.suite.sheets.values import values_of
from banditbench.suite.tables import TableReader


def read(text, horizon=2):
    Path("means.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return TableReader(Path()).table("means.csv", horizon).tolist()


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
        '"a" "b"\n"1" 0.9 0.25\n"2" 0.1 1\n',
        "date,a,b\n2024-01-01,0.9,0.25\n2024-01-02,0.1,1\n",
        "date,a,b\n2024-01-02,0.1,1\n2024-01-01,0.9,0.25\n",
        "2024-01-02 10:00:00.5+02:00,0.9,0.25\n2024-01-02 09:00:00+00:00,0.1,1\n",
        "Day;17;18\n01.02.2024;0,1;1\n31.01.2024;0,9;0,25\n",
        "day,a,b\n2/1/24,0.1,1\n1/31/24,0.9,0.25\n",
        "day,a,b\n01/02/2024,0.9,0.25\n01/03/2024,0.1,1\n",
        'a,b,when\n0.1,1,"Feb 1, 2024"\n0.9,0.25,"Jan 31, 2024"\n',
        "Date,a,b\n45303,0.1,1\n45302,0.9,0.25\n",
        "a;b\n0,9;0,25\n\t \n;;;\n0,1;1\n",
        "day,night\n0.9,0.25\n0.1,1\n",
        "year,a,b\n2025,0.1,1\n2024,0.9,0.25\n",
        "month,a,b\n2024-02,0.1,1\n2024-01,0.9,0.25\n",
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
        ("a,b\nn/a,#N/A\n0.1,0.2\n", "line 2, column 'a': 'n/a'"),
        ("a,b,c\n0.9,0.2,\n0.1,0.8,\n", "the column 'c' has no values"),
        ("0.9,nan\n", "'nan' is not a finite number"),
        ("0,1\n0.9,0.2\n0.1,0.8\n", "line 1 could be a header or values"),
        ("0,0.9,0.2\n1,0.1,0.8\n", "first column could be row numbers or values"),
        ("round,a,b\n1,0.9,0.2\n5001,0.1,0.8\n", "`changes`"),
        ("t,a\n1,0.9\n2,0.1\n3,0.2\n", "3 rounds, but the horizon is 2"),
        ('a\n0.9\n"1,234.5"\n', "line 3, value 1: with '1,234.5'"),
        ("0.9;0,2\n", "both '.' and ','"),
        ("phase,a\nearly,0.2\nTotal,0.2\n", "line 3, column 'phase': it is a summary"),
        ("action,reward,propensity\n1,1,0.5\n0,0,0.5\n", "it is a log of plays"),
        ("day,a\n01/02/2024,0.1\n02/01/2024,0.2\n", "line 2, column 'day': .* day or the month could come first"),
        ("day,a\n2024-01-01,0.1\n\n2024-02-31,0.2\n", "line 4, column 'day': '2024-02-31' is not a date"),
        ("day,a\n2024-01-01,0.1\nTotal,0.1\n", "line 3, column 'day': 'Total' is not a date"),
        ('a,b\n"1,250",17\n', "line 2: the comma in '1,250' could mark decimals or thousands"),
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
    assert (
        values_of(read_text_table("\n".join(separator.join(map(repr, row)) for row in rows)), None)[0].tolist() == rows
    )


def test_a_row_per_round_equals_a_row_per_segment():
    np.savetxt("rounds.csv", np.repeat([[0.9, 0.2], [0.1, 0.8]], [100, 200], axis=0), delimiter=",")
    by_round = run({"environment": "piecewise", "means": "rounds.csv"}, ["sw-ucb"])
    by_segment = run({"environment": "piecewise", "means": [[0.9, 0.2], [0.1, 0.8]], "changes": [101]}, ["sw-ucb"])
    np.testing.assert_array_equal(by_round.regret, by_segment.regret)


def test_arrays_and_frames_read_as_files_do():
    rows = [[0.9, 0.25], [0.1, 1]]
    np.save("means.npy", rows)
    dated = pd.DataFrame(rows[::-1], pd.to_datetime(["2024-01-02", "2024-01-01"]), ["a", "b"])
    arrays = np.array(rows), list(np.array(rows))
    for given_as in ("means.npy", *arrays, pd.DataFrame(rows), dated, dated.reset_index(names="day")):
        assert TableReader(Path()).table(given_as, 2).tolist() == rows
    for flat in (rows[0], np.array(rows[0]), pd.Series(rows[0], ["a", "b"])):
        assert TableReader(Path()).table(flat, 2).tolist() == rows[:1]
    with pytest.raises(InputError, match="row 2, column 'b': it is missing"):
        TableReader(Path()).table(pd.DataFrame({"a": [0, 1], "b": [1, None]}), 2)


def test_a_fault_far_down_a_long_file_is_named_by_its_line():
    lines = ["Title", "", "a,b", *["0.125,0.5"] * 30_000]
    for bad, cause in (("0.1,x", "line 30004, column 'b': 'x'"), ("1,1,1", "line 30004: it has 3 cells")):
        with pytest.raises(InputError, match=cause):
            read("\n".join([*lines, bad]))
