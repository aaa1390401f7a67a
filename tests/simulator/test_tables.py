import sys

import pandas as pd
import pytest

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.tables import read_table

EXPECTED = pd.DataFrame({"age": [31, 45], "pay": [1234.5, 0.25], "town": ["Oslo", "São Paulo"]})


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="table.csv"):
        file = tmp_path / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(file)

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        "age,pay,town\n31,1234.5,Oslo\n45,0.25,São Paulo\n",
        "age\tpay\ttown\n31\t1234.5\tOslo\n45\t0.25\tSão Paulo",
        "\ufeffage;pay;town\r\n31;1234,5;Oslo\r\n45;0,25;São Paulo\r\n",
        "age;pay;town\n31;1.234,5;Oslo\n45;0,25;São Paulo\n",
        "age;pay;town\n31;1 234,5;Oslo\n45;0,25;São Paulo\n",
        'age,pay,town\n31,"1,234.5",Oslo\n45,0.25,São Paulo\n',
        "\n,,\nage,pay,town\n31,1234.5,Oslo\n\n,,\n45,0.25,São Paulo\n,,\n",
        "sep=;\nage;pay;town\n31;1234,5;Oslo\n45;0,25;São\u00a0Paulo\n",
        "age;pay;town\n\uff13\uff11;1'234.5;Oslo\n45;0.25;Sa\u0303o Paulo\n",
        "age , pay, town,\n31, 1234.5, Oslo ,\n45, 0.25, São Paulo,\n",
    ],
)
def test_every_spelling_gives_the_same_table(read, content):
    pd.testing.assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize(
    "content",
    [
        "a;b\n1.200;-0,5\n30;2\n",
        "a\tb\n1.200\t(0,5)\n\t\n30\t2\n",
        "a;b\n1 200;0,5-\n30;2\n",
        'a,b\n"1,200",\u22120.5\n30,2\n',
        'a,b\n"1,200",-0.5\n30,2\n',
        "a;b\n1,200;-0.5\n30;2\n",
    ],
)
def test_grouped_digits_follow_the_files_decimal_mark_and_every_minus_is_read(read, content):
    assert read(content).to_dict("list") == {"a": [1200, 30], "b": [-0.5, 2]}


def test_three_decimals_stay_decimals_where_the_file_has_decimal_points(read):
    for content in ("a,b\n1.200,1\n", "a;b\n1.200;0.5\n", "a;b\n1.200;1\n0.125;2\n"):
        assert read(content)["a"][0] == 1.2


def test_parquet(read):
    pd.testing.assert_frame_equal(read(EXPECTED.to_parquet(), "table.parquet"), EXPECTED)


def test_separators_inside_cells_do_not_mislead(read):
    table = read("name;size, cm;tags\nDoe, Jo;1;a|b\nRoe, Al, Jr;2;c\nPoe;#DIV/0!;d\n")
    assert list(table.columns) == ["name", "size, cm", "tags"]
    assert table["size, cm"].sum() == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\n\n", "empty"),
        ("a,b\n", "no rows"),
        ("a b\n1 2\n", "reads as one column"),
        ("Sales 2024\na,b\n1,2\n", "line 1 has one cell"),
        ("\nSales,,\na,b,c\n1,2,3\n", "line 2 names only one column"),
        ("a,a,b\n1,2,3\n", "'a' 2 times"),
        ("a,b\n1,2,3\n4,5,6\n", "more cells than its header"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4"),
        ("a,b;c\n1,2;3\n", "both commas and semicolons"),
        ("a;b\n1,234;1\n5,678;2\n", "column 'a' a comma could mark thousands or decimals"),
        ("a;b\n1.234;1\n567;2\n", "column 'a' a point could mark thousands or decimals"),
        ("sep=;\n", "empty"),
        ("a,b\n1,São\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_unclear_file_gets_one_line_with_the_cause(read, content, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


def test_files_that_cannot_be_opened(read, tmp_path):
    with pytest.raises(UsageError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(UsageError, match=r"cannot read .*Parquet"):
        read("a,b\n1,2\n", "table.parquet")


def test_without_pandas_the_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(UsageError, match=r"pytest-splitaudit\[data\]"):
        read("a,b\n1,2\n")
