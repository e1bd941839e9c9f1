import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlfmt import format_value

from docflow.reading.ooxml.number_formats import NumberFormat


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 1 / 3, "0.333333333"),
        ("General", 4006381333931, "4006381333931"),
        ("0.00", 2.675, "2.68"),
        ("0.0%", 0.125, "12.5%"),
        ("00000", 42, "00042"),
        ('#,##0,"K"', 12345, "12K"),
        ("# ?/?", 1.5, "1 1/2"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', -1234.5, "$(1,234.50)"),
        ("#,##0.00\\ [$USD]", 1234.5, "1,234.50 USD"),
        ("[$-409]0.00", 3, "3.00"),
        ("0.0 m²", 2, "2.0 m²"),
        ("0.00 EUR", 2, "2.00 EUR"),
        ("0.00E+00", 45356, "4.54E+04"),
        ("Standard", 1.5, "1.5"),
        ("G/通用格式", 1.5, "1.5"),
        ('G/標準"円"', 1.5, "1.5円"),
        ('#\\-?/?\\"', 2.375, '2 3/8"'),
        ('#"-"??/16', 2.375, "2 6/16"),
        ('0,.0"K"', 12345, "12.3K"),
        ("#,###,", 400, ""),
        ("#,###,", -400, ""),
        ("m/d(aaa)", 45356, "3/5(Tue)"),
        ("[$-804]aaaa;@", 45356, "Tuesday"),
        ('上午/下午h"时"mm"分"', 0.75, "PM6时00分"),
        ("B2dd/mm/yyyy", 45356, "05/03/2024"),
        ('[$-411]ggge"年"m"月"', 45356, "2024年3月"),
        (";;;", 7, "7"),
        ("0;-0;;@", 0, ""),
        ("dd.mm.yyyy", 45356, "05.03.2024"),
        ("[$-407]d/\\ mmmm\\ yyyy;@", 45356, "5. March 2024"),
        ("yyyy-mm-dd hh:mm", 45356 + 86380 / 86400, "2024-03-05 23:59"),
        ("h:mm AM/PM", 0.354166666666666, "8:30 AM"),
        ("[h]:mm", 1.5, "36:00"),
        ("mm:ss.0", 61.5 / 86400, "01:01.5"),
        ("yyyy-mm-dd", -3, "-3"),
        ("yyyy-mm-dd", 20240305, "20240305"),
        ("yyyy-mm-dd", 60, "1900-02-29"),
        ("#,###", 0.75, "1"),
        ("#.00", 0.5, ".50"),
        ("0.00", -0.001, "0.00"),
        ("0.0%", 0.0125, "1.3%"),
        ('[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', 2_400_000, "2.4M"),
        ('[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', 1500, "1.5K"),
        ('[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', -860, "-860"),
        ('[<=-1000]-0.0,"K";0', -1500, "-1.5K"),
        ('[<=-1000]-0.0,"K";0', -15, "-15"),
        ('[=1]0" day";0" days"', 1, "1 day"),
        ('[=1]0" day";0" days"', -2, "-2 days"),
        ('[Red][>100]"high";(0);0.0', 7, "7.0"),
        ('[Red][>100]"high";(0);0.0', -7, "(7)"),
        ("[<=9999999]###-####;(###) ###-####", 2025550100, "(202) 555-0100"),
        ("General;-General", -1.5, "-1.5"),
        ('0;0;"a;b"', 0, "a;b"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(code, value, shown):
    assert NumberFormat(code, date1904=False).number(value) == shown


def test_the_1904_system_starts_later_and_allows_negative_durations():
    assert NumberFormat("yyyy-mm-dd", date1904=True).number(43894) == "2024-03-05"
    assert NumberFormat("[h]:mm", date1904=True).number(-0.0625) == "-1:30"


@settings(deadline=None)
@given(
    st.sampled_from(["0", "#,##0.00;(#,##0.00)", '"$"#,##0', '0.0" kg"', "0.0#", "000", "#.00"]),
    st.decimals(-(10**9), 10**9, places=3).filter(bool),
)
def test_the_shortcut_for_amounts_agrees_with_the_library(code, value):
    assert NumberFormat(code, date1904=False).number(float(value)) == format_value(value, code)


@settings(deadline=None)
@given(
    st.sampled_from(["m/d/yy h:mm:ss AM/PM", "dddd, d mmmm yyyy hh:mm:ss", "yyyymmdd h:mm:ss"]),
    st.integers(0, 80_000 * 86_400),
    st.booleans(),
)
def test_the_shortcut_for_dates_agrees_with_the_library(code, seconds, date1904):
    days = seconds / 86_400
    assert NumberFormat(code, date1904).number(days) == format_value(days, code, date1904)


@pytest.mark.parametrize(
    ("code", "blanked", "shown"),
    [
        (";;;", [5.0, -5.0, 0.0, "a"], []),
        (";;", [5.0], ["a"]),
        ("0;;0", [-5.0], [5.0, 0.0, "a"]),
        ("0;-0;;@", [], [5.0, 0.0, "a"]),
        ('[>100]"";0', [101.0], [100.0]),
    ],
)
def test_a_format_tells_which_values_it_hides(code, blanked, shown):
    assert list(filter(NumberFormat(code, False).blanks, blanked + shown)) == blanked
