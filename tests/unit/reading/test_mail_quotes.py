import pytest

from docflow.rendering.markdown import MarkdownRenderer
from tests.support.mail import raw
from tests.support.reading import read

HEADERS = "From: Tom\nSent: Monday\nTo: Mira\nSubject: Gravel"


def html(body):
    return raw(b"Content-Type: text/html; charset=utf-8", body.encode())


def plain(body, parameters=""):
    return raw(f"Content-Type: text/plain; charset=utf-8{parameters}".encode(), body.encode())


def quoted(text, depth=1):
    return "\n".join("> " * depth + line for line in text.split("\n"))


@pytest.mark.parametrize(
    "quote",
    [
        "<blockquote>Six.</blockquote>",
        '<div class=gmail_quote><blockquote class="gmail_quote">Six.</blockquote></div>',
        '<blockquote type="cite"><pre class="moz-quote-pre">Six.</pre></blockquote>',
        '<blockquote style="border:none;border-left:solid #ccc 1pt"><h1>Six.</h1></blockquote>',
        '<div id="a" class="ydp12yahoo_quoted"><div><div>Six.</div></div></div>',
        '<div class="moz-forward-container">Six.</div>',
        '<div><hr id="stopSpelling"><div>Six.</div></div>',
    ],
)
def test_each_programs_quote_is_marked_once_and_ends(quote):
    reading = html(f"<p>Nine.</p>{quote}<p>Mira</p>")
    assert reading.texts[2:] == ["Nine.", "> Six.", "Mira"]
    assert MarkdownRenderer().render(reading.elements[3])[1] == "> Six."


@pytest.mark.parametrize(
    "opening",
    [
        '<hr><div id="divRplyFwdMsg"><font>{}</font></div>',
        '<div><div style="border-top:solid #E1E1E1 1.0pt"><p>{}</p></div></div>',
    ],
)
def test_all_that_follows_outlooks_headers_is_quoted(opening):
    opening = opening.format(HEADERS.replace("\n", "<br>"))
    reading = html(
        f"<p>Nine.</p>{opening}<div><p>Six.</p>{opening}<table><tr><th>A<th>B<tr><td>1<td>2</table></div>"
    )
    assert reading.texts[2:-1] == ["Nine.", quoted(HEADERS), "> Six.", quoted(HEADERS, 2)]
    assert reading.texts[-1].startswith("> > <table>")


@pytest.mark.parametrize(
    "headers",
    [
        HEADERS,
        "-----Original Message-----\nFrom: Tom\nSent: Monday",
        "---------- Forwarded message ---------\nFrom: Tom <t@x.org>\nDate: Monday",
        "-------- Original Message --------\nSubject: Gravel\nDate: Monday\nFrom: Tom\nTo: Mira",
        "From: Tom on 03/20/2031 04:10 PM\nTo: Mira\ncc: Bo\nSubject: Gravel",
        "20.03.2031 16:10\nTo: Mira\nSubject: Gravel",
        "From: Tom\nSent: \u200eMonday\u200e, \u200e5\u200e May\nTo: Mira",
        "Von: Tom\nGesendet: Montag\nAn: Mira\nBetreff: Kies",
        "De : Tom\nEnvoyé : lundi\nÀ : Mira\nObjet : Gravier",
        "发件人：Tom\n发送时间：星期一\n主题：砂石",
    ],
)
def test_quoted_headers_are_found_in_plain_text_and_in_other_languages(headers):
    assert plain(f"Nine.\n{headers}\n\nSix.").texts[2:] == ["Nine.", quoted(headers), "> Six."]


def test_a_forward_ends_with_the_quote_that_holds_it():
    inner = f"<p>Look.</p><p>{HEADERS.replace(chr(10), '<br>')}</p><p>Six.</p>"
    texts = html(f"<blockquote>{inner}</blockquote><p>Nine.</p>").texts
    assert texts[2:] == ["> Look.", quoted(HEADERS, 2), "> > Six.", "Nine."]


def test_an_answer_between_marked_lines_is_not_quoted():
    assert plain(f"{HEADERS}\n\n> Six?\nNine.").texts[-2:] == ["> Six?", "Nine."]


@pytest.mark.parametrize(
    "text",
    [
        "From: Leeds\nTo: York\nDate: 3 May",
        "From: The board\nDate: 3 May\nSubject: Gravel",
        "From: t@x.org\nSubject: Your form",
        "Date: 3 May\nFrom: t@x.org\nTo: m@x.org\nSubject: Not delivered",
        "Collected 20.03.2031 16:10\nTo: York",
        ">5 kg costs more",
        ">From now on",
    ],
)
def test_the_senders_own_text_is_not_quoted(text):
    assert plain(f"{text}\n\nNine.").texts[2:] == [text, "Nine."]


def test_an_indent_is_no_quote():
    indent = '<blockquote style="margin:0 0 0 40px;border:none;padding:0px">{}</blockquote>'.format
    texts = html(f"{indent('Nine.')}<blockquote>{indent('Six.')}Tom</blockquote>").texts
    assert texts[2:] == ["Nine.", "> Six.", "> Tom"]


def test_quote_marks_in_plain_text_become_quotes_in_markdown():
    reading = plain(">> Six?\n> Seven.\n> - or eight\nNine.")
    assert reading.texts[2:] == ["> > Six?", "> Seven.", "> - or eight", "Nine."]
    assert MarkdownRenderer().render(reading.elements[2])[1] == "> > Six?"


def test_flowed_lines_are_joined_within_one_quote():
    texts = plain("> We want \n> six. \nNo, \n >nine.", "; format=flowed").texts
    assert texts[2:] == ["> We want six.", "No, >nine."]


def test_a_web_pages_blockquote_has_no_mark():
    page = "<blockquote>Six.</blockquote>"
    saved = f"MIME-Version: 1.0\nContent-Type: text/html\nContent-Location: a.html\n\n{page}"
    assert read("a.html", page).texts == read("a.mht", saved).texts == ["Six."]


def test_a_quoted_line_may_start_with_a_figure_where_marks_have_no_space():
    assert plain(">We need\n>6 bags\nNine.").texts[2:] == ["> We need\n> 6 bags", "Nine."]


def test_the_text_after_a_gmail_forward_is_new():
    headers = "---------- Forwarded message ---------\nFrom: Tom\nDate: Monday\nSubject: Gravel"
    opening = f'<div class="gmail_attr">{headers.replace(chr(10), "<br>")}</div>'
    texts = html(f'<div class="gmail_quote">{opening}Six.</div>Mira').texts
    assert texts[2:] == [quoted(headers), "> Six.", "Mira"]


def test_enriched_text_is_read_without_its_commands():
    body = (
        b"<excerpt>Six?</excerpt><Bold>Not</Bold>\r\n<color><param>red</param><<6</color> &c\r\n"
        b"\r\nbags<nofill>Mira\r\nLeeds</nofill>"
    )
    texts = raw(b"Content-Type: text/enriched", body).texts
    assert texts[2:] == ["> Six?", "Not <6 &c\nbags", "Mira\nLeeds"]
