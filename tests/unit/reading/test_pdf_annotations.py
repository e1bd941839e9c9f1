"""Form fields and strikeout annotations."""

import pytest

from tests.support.raw_pdf import form, raw_pdf, show
from tests.support.reading import read

BESIDE_LABEL = "/Subtype/Widget/Rect[130 495 330 511]"
"""A widget on the line where `show` puts text."""
RADIO, PUSH_BUTTON, COMBO, MULTIPLE, PASSWORD = (1 << bit for bit in (15, 16, 17, 21, 13))
BOATS = "/Opt[[(n)(Narrowboat)][(c)(Cruiser)][(d)(Dinghy)]]"


def read_form(content, *objects, widgets=(5,)):
    """The objects are numbered from 5, and the first is the form's only field."""
    data = raw_pdf(
        content,
        objects=objects,
        page=f"/Annots [{' '.join(f'{number} 0 R' for number in widgets)}]",
        catalog="/AcroForm <</Fields[5 0 R]/DA(/F 10 Tf)>>",
    )
    return read("a.pdf", data, strategy="fast")


def appearance(text):
    return form(show(text, 2, 5), "0 0 200 16")


class TestFields:
    def test_each_kid_shows_its_parents_value(self):
        reading = read_form(
            show("Owner") + show("Signed", y=400),
            "<</FT/Tx/T(owner)/V(Ada Finch)/Kids[6 0 R 7 0 R]>>",
            f"<<{BESIDE_LABEL}/Parent 5 0 R>>",
            "<</Subtype/Widget/Rect[130 395 330 411]/Parent 5 0 R>>",
            widgets=(6, 7),
        )
        assert reading.texts == ["Owner Ada Finch", "Signed Ada Finch"]

    def test_a_list_with_nothing_chosen_has_no_value(self):
        widget = f"<<{BESIDE_LABEL}/FT/Ch/T(boat){BOATS}/AP <</N 6 0 R>>>>"
        assert read_form(show("Boat"), widget, appearance("Narrowboat")).texts == ["Boat"]

    def test_a_kid_has_its_own_value_and_its_parents_type(self):
        reading = read_form(
            show("Town"),
            "<</FT/Tx/T(address)/Kids[6 0 R]>>",
            f"<<{BESIDE_LABEL}/Parent 5 0 R/T(town)/V(Northwich)>>",
            widgets=(6,),
        )
        assert reading.texts == ["Town Northwich"]

    @pytest.mark.parametrize(
        ("day", "week", "texts"),
        [
            ("Day", "Off", ["☒ One day", "☐ One week"]),
            ("Off", "Week", ["☐ One day", "☒ One week"]),
            ("Off", "Off", ["☐ One day", "☐ One week"]),
        ],
    )
    def test_only_the_chosen_radio_button_is_ticked(self, day, week, texts):
        def button(name, state, y):
            states = f"/AS/{state}/AP <</N <</{name} 8 0 R/Off 8 0 R>>>>"
            return f"<</Subtype/Widget/Parent 5 0 R/Rect[72 {y} 82 {y + 10}]{states}>>"

        reading = read_form(
            show("One day", 88) + show("One week", 88, 480),
            f"<</FT/Btn/Ff {RADIO}/T(stay)/V/{week if day == 'Off' else day}/Kids[6 0 R 7 0 R]>>",
            button("Day", day, 498),
            button("Week", week, 478),
            form("", "0 0 10 10"),
            widgets=(6, 7),
        )
        assert reading.texts == texts

    @pytest.mark.parametrize(
        ("entries", "text"),
        [
            (f"/Ff {COMBO}{BOATS}/V(c)", "Boat Cruiser"),
            (f"/Ff {COMBO}{BOATS}/V(Coracle)", "Boat Coracle"),
            (f"/Ff {COMBO}{BOATS}", "Boat"),
            (f"{BOATS}/V(d)", "Boat Dinghy"),
            (f"/Ff {MULTIPLE}{BOATS}/V[(n)(d)]", "Boat Narrowboat, Dinghy"),
        ],
        ids=["chosen", "typed", "empty", "list", "list of several"],
    )
    def test_a_choice_reads_as_its_label_and_not_its_export_value(self, entries, text):
        reading = read_form(show("Boat"), f"<<{BESIDE_LABEL}/FT/Ch/T(boat){entries}>>")
        assert reading.texts == [text]

    def test_a_formatted_value_reads_as_it_is_shown(self):
        script = "/AA <</F <</S/JavaScript/JS(AFPercent_Format(1, 0);)>>>>"
        field = f"<<{BESIDE_LABEL}/FT/Tx/T(rate)/V(0.125){script}/AP <</N 6 0 R>>>>"
        assert read_form(show("Rate:"), field, appearance("12.5%")).texts == ["Rate: 12.5%"]

    def test_a_formatted_value_with_no_appearance_reads_as_it_is_stored(self):
        script = "/AA <</F <</S/JavaScript/JS(AFPercent_Format(1, 0);)>>>>"
        field = f"<<{BESIDE_LABEL}/FT/Tx/T(rate)/V(0.125){script}>>"
        assert read_form(show("Rate:"), field).texts == ["Rate: 0.125"]

    def test_a_plain_value_wins_over_a_stale_appearance(self):
        field = f"<<{BESIDE_LABEL}/FT/Tx/T(owner)/V(Ada Finch)/AP <</N 6 0 R>>>>"
        assert read_form(show("Owner"), field, appearance("Tom Reed")).texts == ["Owner Ada Finch"]

    def test_a_field_with_no_value_reads_as_its_appearance(self):
        field = f"<<{BESIDE_LABEL}/FT/Tx/T(owner)/AP <</N 6 0 R>>>>"
        assert read_form(show("Owner:"), field, appearance("Tom Reed")).texts == ["Owner: Tom Reed"]

    @pytest.mark.parametrize(
        "entries",
        [f"/FT/Tx/Ff {PASSWORD}/V(sesame)", f"/FT/Btn/Ff {PUSH_BUTTON}"],
        ids=["password", "push button"],
    )
    def test_a_password_or_a_push_button_gives_no_text(self, entries):
        field = f"<<{BESIDE_LABEL}/T(entry){entries}/AP <</N 6 0 R>>>>"
        assert read_form(show("Entry"), field, appearance("sesame")).texts == ["Entry"]


class TestStrikeouts:
    """The lines are in Courier, so each character is 6 points wide, from x = 72."""

    @staticmethod
    def quad(left, right, y=500):
        return f"{left} {y + 8} {right} {y + 8} {left} {y - 2} {right} {y - 2} "

    @staticmethod
    def texts(entries):
        lines = show("Give ten thirty days of", font="M") + show("notice in ink.", y=488, font="M")
        return read("a.pdf", raw_pdf(lines, page=f"/Annots [<<{entries}>>]")).texts

    def test_the_words_under_it_are_struck(self):
        entries = f"/Subtype/StrikeOut/Rect[72 486 210 508]/QuadPoints[{self.quad(102, 120)}]"
        assert self.texts(entries) == ["Give ~~ten~~ thirty days of notice in ink."]

    def test_it_may_run_over_a_lines_end(self):
        quads = self.quad(198, 210) + self.quad(72, 108, y=488)
        entries = f"/Subtype/StrikeOut/Rect[72 486 210 508]/QuadPoints[{quads}]"
        assert self.texts(entries) == ["Give ten thirty days ~~of notice~~ in ink."]

    def test_one_with_no_quadrilaterals_strikes_its_rectangle(self):
        entries = "/Subtype/StrikeOut/Rect[102 498 120 508]"
        assert self.texts(entries) == ["Give ~~ten~~ thirty days of notice in ink."]

    def test_its_comment_follows_the_text(self):
        entries = "/Subtype/StrikeOut/Rect[102 498 120 508]/Contents(Too short.)"
        assert self.texts(entries) == ["Give ~~ten~~ thirty days of notice in ink.", "Too short."]

    @pytest.mark.parametrize("kind", ["StrikeOut/F 2", "Underline", "Highlight", "Squiggly"])
    def test_a_hidden_one_or_other_markup_strikes_nothing(self, kind):
        entries = f"/Subtype/{kind}/Rect[102 498 120 508]/QuadPoints[{self.quad(102, 120)}]"
        assert self.texts(entries) == ["Give ten thirty days of notice in ink."]
