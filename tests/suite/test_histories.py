"""Users' own rewards, as wide tables, long ones, logs, files for each arm, workbooks and downloads."""

import functools
import hashlib
import http.server
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import surveyed, write

from banditbench import InputError
from banditbench.suite.tables import TableReader
from banditbench.system import cache as cache_folder

NAMES, ROWS = ["north", "south"], [[1.5, -2], [np.nan, 4], [3, 0.25]]
WIDE = "day,north,south\n2024-01-30,1.5,-2\n2024-01-31,,4\n2024-02-01,3,0.25\n"
LONG = "day,shop,profit\n2024-01-30,south,-2\n2024-01-30,north,1.5\n2024-01-31,south,4\n2024-02-01,north,3\n"
LONG += "2024-02-01,south,0.25\n"
COLUMNS = {"time": "day", "arm": "shop", "reward": "profit"}


def read(value, columns=None, period=None):
    value = str(write("data.csv", value)) if isinstance(value, str) and "\n" in value else value
    return TableReader(Path()).history(value, columns, period)


def assert_is_the_table(history):
    assert list(history.arm_names) == NAMES and history.played is None
    np.testing.assert_array_equal(history.rewards, ROWS)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (WIDE, None),
        (WIDE.replace("south\n", "south\n,EUR,EUR\n"), None),
        ("north,south\n1.5,-2\nNA,4\n3,0.25\n", None),
        ("Sales\n\nDay;north;south\n01.02.2024;3;0,25\n31.01.2024;#N/A;4\n30.01.2024;1,5;-2\n", None),
        (",t,north,south,note\n7,30,3,0.25,ok\n2,10,1.5,-2,\n4,20,-,4,late\n", None),
        ("day,north,south\n1,1.5,-2\n2,,4\n3,,\n4,3,0.25\n", None),
        ("week,north,south,all\n5,1.5,-2,0\n7,,4,4\n9,3,0.25,3\n", {"time": "Week", "reward": NAMES}),
        ("month,north,south\nJun 2027,$3,$0.25\nMay 2027,,$4\nApr 2027,$1.5,-$2\n", None),
        ("when;north;south\n03/2027;3 €;0,25 €\n02/2027;;4 €\n12/2026;1,5 €;-2 €\n", None),
        ("at,north,south\n3/3/2027 1:00 PM,3,0.25\n3/3/2027 11:00 AM,,4\n3/3/2027 12:00 AM,1.5,-2\n", None),
        ("date,time,north,south\n2027-01-02,01:00,3,0.25\n2027-01-01,23:00,,4\n2027-01-01,9:30,1.5,-2\n", None),
        ("date,north,south\n30 May 2027,1.5,-2\n1 Jun 2027,3,0.25\n31 May 2027,,4\n", None),
        ('date,north,south\n"Jan 3rd, 2027",3,0.25\n"Jan 2nd, 2027",,4\n"Jan 1st, 2027",1.5,-2\n', None),
        (
            "at,north,south\n2027-01-01 02:00:00 UTC,3,.25\n2027-01-01 01:00:00 UTC,,4\n"
            "2027-01-01 00:00:00 UTC,1.5,-2\n",
            None,
        ),
        (
            "at,north,south\n04/Mar/2027:11:00:00 +0000,3,.25\n04/Mar/2027:11:00:00 +0100,,4\n"
            "28/Feb/2027:11:00:00 +0000,1.5,-2\n",
            None,
        ),
        ("quarter,north,south\n2027-Q1,1.5,-2\n2027-Q2,,4\n2027-Q3,3,0.25\n", {"time": ""}),
        (LONG, COLUMNS),
        (LONG + "2024-01-31,north,NaN\n", {"arm": "SHOP"}),
        (LONG.replace("shop,profit", "arm,reward,remark"), None),
        ("shop\tprofit\tday\nnorth \t3\t3\nsouth\t.25\t3\nsouth\t4\t2\nnorth\t1.5\t1\nsouth\t-2\t1\n", COLUMNS),
    ],
)
def test_one_table_in_many_forms(text, columns):
    assert_is_the_table(read(text, columns))


def test_frames_workbooks_and_files_for_each_arm():
    frame = pd.read_csv(write("wide.csv", WIDE), parse_dates=["day"])
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="About", index=False, header=False)
        frame[::-1].to_excel(book, sheet_name="Sales", index=False, startrow=2, startcol=1)
    for name in NAMES:
        frame[["day", name]].dropna()[::-1].to_csv(write(f"arms/{name}.csv", ""), index=False)
    long = pd.read_csv(write("long.csv", LONG))
    files = {name: f"arms/{name}.csv" for name in NAMES}
    inline = dict(zip(NAMES, np.transpose(ROWS).tolist(), strict=True))
    for value in (
        frame,
        frame.set_index("day"),
        "book.xlsx",
        "book.xlsx#sales",
        files,
        [*files.values()],
        "arms/*.csv",
        inline,
    ):
        assert_is_the_table(read(value))
    for value in (long, long.set_index(["day", "shop"]), long.astype({"shop": "category"})):
        assert_is_the_table(read(value, COLUMNS))
    for index in (frame.day.dt.to_period("D"), frame.day.dt.date, frame.day.astype(str)):
        assert_is_the_table(read(frame[NAMES].set_index(index)[::-1]))
    np.save("rows.npy", ROWS)
    for value in ("rows.npy", np.array(ROWS), ROWS):
        np.testing.assert_array_equal(read(value).rewards, ROWS)


def test_a_workbook_with_several_tables_needs_the_sheets_name():
    with pd.ExcelWriter("book.xlsx") as book:
        for year in ("2026", "2027"):
            pd.DataFrame({"a": [1, 2], "b": [3, "oops"]}).to_excel(book, sheet_name=year, index=False, startrow=3)
    with pytest.raises(InputError, match=r"book.xlsx: name one of its sheets \(2026, 2027\)"):
        read("book.xlsx")
    with pytest.raises(InputError, match="line 6, column 'b': 'oops'"):
        read("book.xlsx#2027")
    with pytest.raises(InputError, match="not a workbook"):
        read(str(write("text.xlsx", WIDE)))


def test_a_period_averages_and_lines_up():
    write("a.csv", "time,value\n2024-01-01 00:00:01,1\n2024-01-01 00:59:00,3\n2024-01-01 01:00:01,5\n")
    write("b.csv", "time,value\n2024-01-01 00:15:00,7\n2024-01-01 01:15:00,9\n")
    assert read(["a.csv", "b.csv"], period="1h").rewards.tolist() == [[2, 7], [5, 9]]
    assert read(WIDE, period="2 days").rewards.tolist() == [[1.5, 1], [3, 0.25]]
    assert read(LONG, COLUMNS, "2 days").rewards.tolist() == [[1.5, 1], [3, 0.25]]
    with pytest.raises(InputError, match="only one arm; if the arms' times differ, set a suite's `period`"):
        read(["a.csv", "b.csv"])


@given(
    st.lists(st.tuples(st.sampled_from([2, 10, 7]), st.integers(-9, 9)), max_size=20),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"]),
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from([1, -1]),
)
def test_any_log_reads_back_though_its_times_are_coarse(plays, spelling, separator, direction):
    arms, rewards = zip(*[(10, 1), (2, 0), (7, 5), (2, 2), *plays], strict=True)
    days = (pd.Timestamp("2024-01-30") + pd.to_timedelta(np.arange(len(arms)) // 3, "D")).strftime(spelling)
    frame = pd.DataFrame({"n": range(len(arms)), "when": days, "item": arms, "gain": np.divide(rewards, 4)})
    log = read(frame[::direction].to_csv(sep=separator, index=False), {"action": "item", "reward": "gain"})
    assert list(log.arm_names) == ["2", "7", "10"]
    assert [int(log.arm_names[arm]) for arm in log.played] == list(arms) and (4 * log.rewards).tolist() == list(rewards)


def test_a_log_is_told_from_a_long_table():
    rows = "".join(f"2024-01-0{1 + i // 20},{'ab'[i % 3 > 0]},{i % 2 == 0}\n" for i in range(40))
    log = read("day,variant,click\n" + rows)
    assert log.played[:4].tolist() == [0, 1, 1, 0] and log.rewards[:4].tolist() == [1, 0, 1, 0]
    assert read("arm,reward\nNA,1\nEU,0\nNA,3\n").arm_names == ["EU", "NA"]
    assert len(read(LONG, {"action": "shop"})) == 5


def test_arms_keep_the_names_that_they_have_in_the_file():
    assert read("arm,reward\n1.10,1\n1.1,0\n007,1\n").arm_names == ["1.1", "1.10", "007"]
    log = read("offer,bought\nnone,no\n10%,yes\nnone,yes\n", {"arm": "offer"})
    assert log.arm_names == ["10%", "none"] and log.rewards.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        (LONG, None, "its column 'shop' seems to name arms"),
        (LONG.replace("north", "11").replace("south", "12"), {"time": "day"}, "its column 'shop' seems to name arms"),
        (WIDE + "2024-02-01,5,6\n", None, "line 5, column 'day': line 4 has that time too"),
        ("day,a,b,Total\n1,1,2,3\n", None, "'Total' seems to be no arm"),
        ("week,a,b\n52,1,2\n1,3,4\n", None, "'week' seems to be no arm"),
        ("week,arm,reward\n2027-W03,a,1\n2027-W02,b,0\n", None, "line 2, column 'week': .* seems to be a time"),
        ("date,a,b\n31.01,1,2\n01.02,3,4\n", None, "could be a number or a date"),
        ("date,a,b\n31012027,1,2\n01022027,3,4\n", None, "could be a number or a date"),
        ("9.99,14.99\n0,1\n1,1\n0,0\n", None, "line 1 could be a header or rewards"),
        ("a;b\n1.250;980\n990;1.020\n", None, "line 2: the point in '1.250' could mark decimals or thousands"),
        ("arm,reward\na,\nb,1\na,1\n", None, "line 2, column 'reward': it is missing"),
        ("arm,reward\nc,pending\nd,pending\nb,1\na,1\n", None, "line 2, column 'reward': 'pending'"),
        ("arm,reward\na,1\nb,1\nTotal,2\n", None, "line 4, column 'arm': it is a summary"),
        (LONG, {"arm": "shopp"}, "unknown column 'shopp'; did you mean 'shop'"),
        (LONG, {"arm": "shop", "reward": "shop"}, "one column twice"),
        (LONG, {"time": "shop", "arm": "day"}, "line 2, column 'shop': 'south' is no date"),
        (LONG + "2024-02-01,north,7\n", COLUMNS, "line 7, column 'shop': 'north' has another row for that time"),
        (LONG + "2024-02-02,North,7\n", COLUMNS, "line 7, column 'shop': 'North' and 'north' could be one arm"),
        (LONG + "2024-02-02,,7\n", COLUMNS, "line 7, column 'shop': its arm is missing"),
        (LONG + "Total,,7\n", COLUMNS, "line 7, column 'day': 'Total' is not a date"),
        ("arm,reward\na,1\nb,\n", None, "line 3, column 'reward': it is missing"),
        ("arm,x,y\na,1,2\nb,3,4\n", {"arm": "arm"}, "name the one column of rewards"),
        ("item,profit\n1,0.5\n2,0.7\n", None, "'item' seems to name arms"),
        ("shop,profit\na,0.5\nb,0.7\n", None, "only the arm 'profit'"),
        ("0.3\n0.7\n", None, "only the arm"),
        ("a,b\n1,inf\n", None, "line 2, column 'b': 'inf' is not a finite number"),
        ("a,b\n1,1e99\n", None, "beyond"),
        ("a,b,c\n1,2,\n", None, "the arm 'c' has no rewards"),
        ("a,a\n1,2\n", None, "two columns are called 'a'"),
        ("1,2\n", {"time": "day"}, "no header"),
        ("from,to,a,b\n2024-01-01,2024-01-02,1,2\n", None, "several columns hold times"),
    ],
)
def test_what_is_broken_or_ambiguous_is_refused(text, columns, cause):
    with pytest.raises(InputError, match=f"data.csv: .*{cause}"):
        read(text, columns)


def test_what_is_too_large_is_refused_before_it_is_read():
    with Path("huge.csv").open("wb") as file:
        file.truncate(2_100_000_000)
    with pytest.raises(InputError, match=r"huge.csv: it has 2.1 GB, and the limit is 2 GB"):
        read("huge.csv")
    sparse = pd.DataFrame({"t": np.arange(40_000) // 2, "arm": np.arange(40_000) % 20_000, "reward": 1.0})
    with pytest.raises(InputError, match="400,000,000 cells, and the limit"):
        read(sparse)


def test_a_bad_date_in_a_later_chunk_is_named(monkeypatch):
    monkeypatch.setattr("banditbench.suite.sheets.text._CHUNK", 2)
    assert_is_the_table(read(WIDE))
    with pytest.raises(InputError, match="line 5, column 'day': '2024-02-31' is not a date"):
        read(WIDE + "2024-02-31,1,2\n")


@pytest.fixture
def served(cache, monkeypatch):
    """The suite's entry for a file on a loopback server, and that server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    content = write("site/sales.csv", WIDE).read_bytes()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path("site").absolute())
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/sales.csv"
        yield {"url": url, "sha256": hashlib.sha256(content).hexdigest()}, server
        server.shutdown()


def test_a_file_is_fetched_once_and_checked(served):
    entry, _ = served
    with pytest.raises(InputError, match="has another sha256"):
        read(entry | {"sha256": "0" * 64})
    with pytest.raises(InputError, match="the server answered 404"):
        read(entry | {"url": entry["url"] + "x"})
    assert not list((cache_folder.directory() / "data").iterdir())
    assert_is_the_table(read(entry))
    Path("site/sales.csv").unlink()
    assert_is_the_table(read(entry))
    assert sum(each.name.startswith("data/") for each in cache_folder.contents()) == 1


def test_offline_it_says_what_to_do_and_a_named_folder_serves(served, monkeypatch):
    entry, server = served
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"no connection.*BANDITBENCH_DATA_DIR"):
        read(entry)
    monkeypatch.setenv("BANDITBENCH_DATA_DIR", ".")
    assert_is_the_table(read(entry))
    write("site/sales.csv", "mine")
    with pytest.raises(InputError, match=r"sales\.csv has another sha256"):
        read(entry)
    assert Path("site/sales.csv").read_text() == "mine"


def test_the_suite_real_plays_files_of_its_shape(monkeypatch):
    def made_up(download):
        minute = 15 if download.name.startswith("exchange-3") else 0
        return write(
            download.name, "timestamp,value\n" + "".join(f"2011-07-01 {h:02}:{minute:02}:01,{h}\n" for h in range(20))
        )

    monkeypatch.setattr("banditbench.suite.downloads.Download.file", lambda download: made_up(download).absolute())
    scenarios = surveyed("real").scenarios
    assert {name: (each.arms, each.scenario.horizon) for name, each in scenarios.items()} == {
        "tweets": (10, 20),
        "ad-prices": (3, 20),
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "date,SE,NO\n2027-01-01,0.1,0.5\n2027-01-02,0.2,0.9\n2027-01-03,0.3,0.4",
            "'NO' could count the rows or be an arm",
        ),
        ("AAPL,T,MSFT\n0.1,0.5,0.2\n0.2,0.9,0.3\n0.3,0.4,0.1", "'T' could count the rows or be an arm"),
        ("a,b\nNA,NA\nNA,NA", "no row of numbers"),
    ],
)
def test_no_arm_is_dropped_for_its_title(text, cause):
    with pytest.raises(InputError, match=cause):
        TableReader(Path()).history(write("t.csv", text), None)


def test_a_gap_in_an_arms_own_file_keeps_its_place():
    files = {"a": str(write("a.csv", "value\n1.5\nNA\n3.5")), "b": str(write("b.csv", "value\n1\n2\n3"))}
    np.testing.assert_array_equal(TableReader(Path()).history(files, None).rewards, [[1.5, 1], [np.nan, 2], [3.5, 3]])


def test_a_clock_with_a_zone_keeps_the_order_of_the_rows():
    rows = [f"2027-01-01,{clock}+02:00,{i}.5,0.5" for i, clock in enumerate(["00:30:00", "03:00:00", "09:00:00"])]
    history = TableReader(Path()).history(write("t.csv", "\n".join(["date,clock,a,b", *rows])), None)
    assert history.rewards[:, 0].tolist() == [0.5, 1.5, 2.5]
