import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from docflow.reading.delimited import RowReader
from tests.support.reading import read


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ":", "~"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_any_separator_and_line_end_give_the_same_table(separator, line_end):
    rows = [["Boat", "Berth", "Note"], ["Otter", "007", "NA"], ["Tern", "2", "new rope"]]
    reading = read("boats.csv", "".join(separator.join(row) + line_end for row in rows))
    assert reading.rows == rows
    assert len(reading.elements) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-8"])
def test_accents_survive_the_encoding(encoding):
    text = "Plat,Prix\nCrème brûlée,6 €\nPâté de campagne,8 €\n"
    assert read("menu.csv", text.encode(encoding)).rows[:2] == [
        ["Plat", "Prix"],
        ["Crème brûlée", "6 €"],
    ]


def test_bytes_that_are_not_in_the_named_encoding_are_rejected():
    with pytest.raises(Rejected) as raised:
        read("menu.csv", b"a,b\n" * 5000 + b"caf\xe9,1\n", encoding="utf-8")
    assert raised.value.code == "bad-encoding"


@pytest.mark.parametrize(
    ("text", "last_row"),
    [
        ("Mehl;1,20;2,5\nSalz;0,80;0,5\n", ["Salz", "0,80", "0,5"]),
        ("Stone, Jo;4\nRuiz, Al;5\n", ["Ruiz, Al", "5"]),
        ("1,red;blue,x\n2,green;pink,y\n", ["2", "green;pink", "y"]),
        ('Name, Note\nJo, "tall, fair"\n', ["Jo", "tall, fair"]),
        ("sep=|\na,b|c\nd,e|f\n", ["d,e", "f"]),
        ("Sales, by region\nArea;Sum\nNorth;4\nSouth;5\n", ["South", "5"]),
    ],
)
def test_the_separator_is_told_from_punctuation(text, last_row):
    assert read("export.csv", text).rows[-1] == last_row


@pytest.mark.parametrize(
    "lines",
    [
        ["Price", "1,20", "2,35"],
        ["Name", "Stone, Jo", "Ruiz, Al"],
        ["12:30", "14:45"],
        ["https://example.org/a", "https://example.org/b"],
    ],
)
def test_one_column_keeps_each_line_whole(lines):
    assert read("list.csv", "\n".join(lines)).rows == [[line] for line in lines]


def test_a_tsv_is_split_at_tabs_even_where_commas_are_more_regular():
    assert read("a.tsv", "a,b\tc\nd,e\nf,g\n").rows == [["a,b", "c"], ["d,e"], ["f,g"]]


def test_stray_quotes_stay_as_text_and_spoil_no_other_row():
    text = 'Item,Note\n"Best" nails,a\nPipe,12" long\n"Open,b\nPlain,c\n"Two\nlines","d, e"\n'
    reading = read("stock.csv", text)
    assert reading.rows[1:] == [
        ['"Best" nails', "a"],
        ["Pipe", '12" long'],
        ['"Open', "b"],
        ["Plain", "c"],
        ["Two lines", "d, e"],
    ]
    [notice] = reading.notices
    assert notice.code == "stray-quote"
    assert "line 2." in notice.message


def test_padding_and_an_end_of_file_mark_are_dropped():
    assert read("a.csv", "Boat,Berth\nOtter\0\0,7\n\x1a", encoding="utf-8").rows[1:] == [
        ["Otter", "7"]
    ]


def test_a_code_guarded_from_excel_reads_as_excel_shows_it():
    assert read("a.csv", 'A,B,C\n="007","=""010""",=A2\n').rows[1] == ["007", "010", "=A2"]


def test_a_huge_field_is_kept():
    assert read("a.csv", f'id,body\n1,"{"x" * 300_000}"\n').rows[1] == ["1", "x" * 300_000]


@settings(max_examples=50, deadline=None)
@given(st.lists(st.lists(st.text('a,;"\n\r', max_size=5), min_size=1, max_size=4), max_size=4))
def test_whatever_a_csv_writer_writes_is_read_back(rows):
    file = io.StringIO(newline="")
    csv.writer(file).writerows(rows)
    file.seek(0)
    assert list(RowReader(file, ",")) == rows


def test_titles_and_notes_are_text_around_their_tables():
    text = "Harvest,,\n,,\nCrop,Crates,Field\nKale,2,North\n,,\nKale,3,South\n,,\n"
    text += "Staff,,\nName,Days,\nJo,4,\n,,\nCounted on Friday.,,\n"
    reading = read("farm.csv", text)
    assert reading.texts == [
        "Harvest",
        "<table><tr><th>Crop</th><th>Crates</th><th>Field</th></tr>"
        "<tr><td>Kale</td><td>2</td><td>North</td></tr>"
        "<tr><td>Kale</td><td>3</td><td>South</td></tr></table>",
        "Staff",
        "<table><tr><th>Name</th><th>Days</th></tr><tr><td>Jo</td><td>4</td></tr></table>",
        "Counted on Friday.",
    ]
    assert reading.of(Category.TITLE) == ["Harvest", "Staff"]


@pytest.mark.parametrize(
    ("text", "header_cells"),
    [
        ("Kale,2\nLeeks,3\n", 0),
        ("Crop,2023,2024\nKale,2,3\n", 3),
        (",Crates\nKale,2\nLeeks,3\n", 2),
        ("Crop,,Yield,\nName,Field,Crates,Kilos\nKale,North,2,30\n", 8),
    ],
)
def test_only_rows_of_names_are_the_header(text, header_cells):
    assert read("farm.csv", text).text.count("<th>") == header_cells


def test_a_long_file_is_several_tables_each_with_the_header():
    text = "Id,Name\n" + "".join(f"{n},<b>\n" for n in range(2500))
    tables = read("long.csv", text).of(Category.TABLE)
    assert [table.count("<td>&lt;b&gt;</td>") for table in tables] == [1000, 1000, 500]
    assert all(table.startswith("<table><tr><th>Id</th>") for table in tables)


def test_names_and_values_right_above_a_header_are_a_table_of_their_own():
    text = "Account,123\nPeriod,Q1\nDate,Text,Debit\n2024-01-02,Rent,5\n"
    _, statement = read("bank.csv", text).of(Category.TABLE)
    assert statement.startswith("<table><tr><th>Date</th><th>Text</th><th>Debit</th></tr>")


def test_a_code_fence_around_the_file_is_dropped():
    assert read("a.csv", "```csv\nCrop;Crates\nKale;2\n```\n").texts == [
        "<table><tr><th>Crop</th><th>Crates</th></tr><tr><td>Kale</td><td>2</td></tr></table>"
    ]
