from struct import pack

import pytest

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.ooxml.mathtype import read_equation
from tests.support.metafiles import emf, read_pasted, text, wmf

VARIABLE, FUNCTION = 131, 130
FONTS_AND_SIZES = (
    b"\x13Western\0\x11\x05Arial\0\x12\0\x02\x21\x2f\x45\xf0\x01\x41\x5f\x02\1\0\0\x0a"
)


class Version3:
    header = b"\3\1\1\3\0\x0a"
    empty = b"\x11"
    fraction, root, script, total = 14, 13, 15, 29

    def record(self, kind, data, options=0):
        return bytes([options << 4 | kind]) + data

    def letters(self, letters, style=VARIABLE):
        return b"".join(self.record(2, pack("<BH", style, ord(letter))) for letter in letters)

    def line(self, *parts):
        records = (self.letters(part) if isinstance(part, str) else part for part in parts)
        return self.record(1, b"".join(records) + b"\0") if parts else self.empty

    def template(self, selector, *slots, variation=0):
        return self.record(3, bytes([selector, variation, 0]) + b"".join(slots) + b"\0")

    def equation(self, *parts):
        return self.header + self.line(*parts) + b"\0"


class Version5(Version3):
    header = b"\5\1\0\6\7DSMT6\0\1" + FONTS_AND_SIZES
    empty = b"\1\1"
    fraction, root, script, total = 11, 10, 29, 16

    def record(self, kind, data, options=0):
        return bytes([kind, options]) + data


@pytest.fixture(params=[Version3, Version5])
def m(request):
    return request.param()


def test_fractions_roots_and_powers_keep_their_grouping(m):
    root = m.template(m.root, m.line("b", m.template(m.script, m.line(), m.line("2")), "−c"))
    fraction = m.template(m.fraction, m.line("a+", root), m.line("2a"))
    assert read_equation(m.equation("x=", fraction)) == "x=(a+√(b²−c))/(2a)"


def test_a_sum_has_its_limits_and_a_function_stands_apart(m):
    body = m.line("A", m.letters("sin", FUNCTION), "x")
    total = m.template(m.total, body, m.line("x=1"), m.line("9"), m.letters("∑"))
    assert read_equation(m.equation(total)) == "∑_(x=1)⁹ A sin x"


def test_a_brace_may_hold_cases_and_brackets_a_matrix(m):
    pile = m.record(4, b"\1\1" + m.line("1") + m.line("2") + b"\0")
    matrix = m.record(5, b"\0\0\0\2\2\0\0" + b"".join(map(m.line, "abcd")) + b"\0")
    equation = m.equation(m.template(2, pile, variation=1), "=", matrix)
    assert read_equation(equation) == "{1; 2=[a, b; c, d]"


def test_a_slash_through_a_sign_negates_it(m):
    options = 2 if type(m) is Version3 else 1
    sign = m.record(2, pack("<BH", 134, ord("=")) + m.record(6, b"\x0a") + b"\0", options)
    assert read_equation(m.equation("a", sign, "b")) == "a≠b"


def test_an_equation_that_is_not_wholly_understood_is_refused(m):
    for data in (m.equation("a+b")[:-4], m.equation(m.template(99)), m.equation("a\ue123b")):
        with pytest.raises(Rejected):
            read_equation(data)


@pytest.mark.parametrize("about", ['ProgID="Equation.3"', 'ProgID=""'])
def test_an_equation_object_stays_in_its_sentence(about):
    stored = write_compound_file({"Equation Native": bytes(28) + Version3().equation("a=b")})
    preview = emf(text(0, 0, "ab="))
    reading = read_pasted(preview, embedded=stored, about=about, around=("If ", ", stop."))
    assert (reading.texts, reading.notices, len(reading.pictures)) == (["If a=b, stop."], [], 1)
    assert read_pasted(preview, embedded=stored, about=about).of(Category.FORMULA) == ["a=b"]


def test_an_equation_pasted_as_a_picture_is_never_read_letter_by_letter():
    baseline = b"\x0c\0MathType\0\0\0\0"
    bare = read_pasted(wmf(0, (0, 0, b"ab="), comments=[baseline]))
    assert (bare.texts, bare.notices[0].code) == ([], "image-unreadable")
    copy = b"\0\0MathTypeUU\0\0" + Version5().equation("a=b")
    assert read_pasted(wmf(0, (0, 0, b"ab="), comments=[baseline, copy])).texts == ["a=b"]
