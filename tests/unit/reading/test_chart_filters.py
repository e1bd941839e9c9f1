from io import BytesIO

import pytest
import xlsxwriter

from tests.support.reading import read


def workbook(shows_hidden=False):
    """A chart of three trees in two years, where Ash's row and the second year are hidden."""
    with xlsxwriter.Workbook(file := BytesIO()) as book:
        sheet, chart = book.add_worksheet("Ann's trees"), book.add_chart({"type": "line"})
        for index, row in enumerate([("Oak", 1, 4), ("Ash", 2, 5), ("Elm", 3, 6)]):
            sheet.write_row(index, 0, row)
        sheet.set_row(1, options={"hidden": True})
        sheet.set_column(2, 2, options={"hidden": True})
        for column, name in ((1, "2023"), (2, "2024")):
            labels, values = ([sheet.name, 0, n, 2, n] for n in (0, column))
            chart.add_series({"name": name, "categories": labels, "values": values})
        if shows_hidden:
            chart.show_hidden_data()
        sheet.insert_chart("E5", chart)
    return file.getvalue()


def test_hidden_cells_are_left_out_of_a_chart():
    rows = read("trees.xlsx", workbook()).rows
    assert rows[-3:] == [["", "2023"], ["Oak", "1"], ["Elm", "3"]]


@pytest.mark.parametrize(("shows_hidden", "hidden"), [(True, "drop"), (False, "keep")])
def test_hidden_cells_stay_in_a_chart_that_plots_them_or_when_asked_for(shows_hidden, hidden):
    rows = read("trees.xlsx", workbook(shows_hidden), hidden=hidden).rows
    assert rows[-2:] == [["Ash", "2", "5"], ["Elm", "3", "6"]]
