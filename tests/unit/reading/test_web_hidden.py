from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image

from tests.support.reading import read


def page(body, **options):
    return read("page.html", f"<!DOCTYPE html><html><body>{body}</body></html>", **options)


def mail(body):
    return read("note.eml", f"From: a@example.org\nContent-Type: text/html\n\n{body}")


def outcome(reading):
    text = reading.text.removeprefix("From: a@example.org")
    return " ".join(text.split()), [notice.code for notice in reading.notices]


HIDING_STYLES = [
    "display: none",
    "DISPLAY: NONE !important; display: block",
    "display: none; display: bogus",
    "visibility: hidden",
    "content-visibility: hidden",
    "font-size: 0",
    "font-size: 1px",
    "font-size: 5%",
    "font: 0/0 a",
    "opacity: 0",
    "opacity: 1%",
    "filter: opacity(0)",
    "transform: scale(0)",
    "height: 0; overflow: hidden",
    "max-height: 0px; overflow-y: hidden",
    "height: 0; padding: 40px 0 2px; overflow: hidden",
    "width: 0; overflow: hidden",
    "position: absolute; clip: rect(0 0 0 0)",
    "position: absolute; width: 1px; height: 1px; overflow: hidden",
    "clip-path: inset(50%)",
    "clip-path: circle(0)",
    "position: absolute; left: -9999px",
    "position: fixed; top: -100em",
    "position: absolute; right: 10000px",
    "position: relative; left: -2000px",
    "position: absolute; left: -200%",
    "font-size: .05rem",
    "opacity: 0; transition: color 1s",
    "margin: 0 0 0 -9999px",
    "transform: translateX(-9999px)",
    "text-indent: -9999px",
    "color: transparent",
    "color: rgba(0, 0, 0, 0)",
    "color: #fefefe",
    "color: navy; background: #000080 no-repeat",
    "background-color: currentcolor",
    "--ink: white; color: var(--ink)",
    "display: var(--unset, none)",
    "mso-hide: all",
]


@pytest.mark.parametrize("style", HIDING_STYLES)
@pytest.mark.parametrize(
    "template",
    ["<p>Pay</p><p style='{}'>never</p>", "<style>p + .a {{{}}}</style><p>Pay<p class=a>never"],
    ids=["inline", "sheet"],
)
def test_hidden_text_is_left_out_with_a_warning_unless_it_is_kept(template, style):
    body = template.format(style)
    assert outcome(page(body)) == outcome(mail(body)) == ("Pay", ["hidden-text"])
    assert outcome(page(body, hidden="keep")) == ("Pay never", [])


@pytest.mark.parametrize(
    "body",
    [
        "Pay <b hidden>never</b>",
        "Pay <font color=FFFFFF>never</font>",
        "<table bgcolor=black><tr><td><font color=white>Pay</font> never</table>",
        "<div style='color:#fff'><p style='color:#000'>Pay</p><p>never</p></div>",
        "Pay <p style='opacity:0'><b style='opacity:1'>never</b>",
        "Pay <a href=/x style='color:#fff'>never</a>",
        "Pay <button></button><p hidden>never</p>",
        "<style>.a {display:none} .a:hover {color:red}</style>Pay <p class=a>never",
        "<style>.a {display:none} .active {display:block}</style>Pay <p class=a>never",
        "<style>.a {display:none} @media print {.a {display:block}}</style>Pay <p class=a>never",
        "<style>.closed {display:none}</style>Pay <p class=closed>never",
        "Pay <p class=x hidden>never</p><script>b.classList.toggle('x')</script>",
        "<div class=accordion-body>Pay <p hidden>never</p></div>",
        "<div class=accordion><p>Pay</p><p><i onclick=go()></i></div><p hidden>never",
        "Pay <p class=a hidden>never</p><script>$('.a b').show(); $('p').hide()</script>",
        "<link rel=stylesheet href=site.css>Pay <b class=sr-only>never</b>",
        "Pay <div class=table-note hidden>never</div>",
        "Pay <span style='position:absolute;clip:rect(0,0,0,0)'>never</span>",
        "Pay <div role=tabpanel><p style='color:white'>never</div>",
    ],
)
def test_what_nothing_opens_stays_hidden(body):
    assert outcome(page(body)) == ("Pay", ["hidden-text"])


@pytest.mark.parametrize(
    "body",
    [
        "<p style='visibility:hidden'><b style='visibility:visible'>Pay</b>",
        "<div style='font-size:0'> <b style='font-size:1rem'>Pay</b> </div>",
        "<p style='font-size:1px'><b style='font-size:16em'>Pay</b>",
        "<style>[hidden].a {display:block}</style><p class=a hidden>Pay",
        "<style>html {font-size:100px}</style><p style='font-size:.1rem'>Pay",
        "<p style='font-size:1px;transform:scale(12)'>Pay",
        "<p style='width:9000px;transform:translate3d(-6000px,0,0)'>Pay",
        "<p style='margin-top:-9em;color:white'>Pay",
        "<p style='height:0'>Pay",
        "<span style='height:0;overflow:hidden'>Pay</span>",
        "<p style='height:0;padding-bottom:56%;overflow:hidden'>Pay",
        "<p style='height:0;padding:2em;overflow:hidden'>Pay",
        "<p style='height:0;padding-top:90px;overflow:hidden;position:relative'>"
        "<b style='position:absolute;top:0'>Pay",
        "<table><col style=background:navy><tr><td style=color:white>Pay</table>",
        "<div style=color:white><table><colgroup bgcolor=navy><tr><td>Pay</table></div>",
        "<p style='clip:rect(0,0,0,0)'>Pay",
        "<p style='left:-9999px'>Pay",
        "<p style='margin-left:-9999px;padding-left:9999px'>Pay",
        "<p style='position:absolute;top:20000px'>Pay",
        "<p style='opacity:0;animation:appear 1s forwards'>Pay",
        "<p style='opacity:0;transition:opacity 1s'>Pay",
        "<p style='opacity:0;transform:translateY(20px)'>Pay",
        "<p style='opacity:.4;color:#ddd'>Pay",
        "<div style='background:#123'><p style='color:white'>Pay</div>",
        "<div style='background:url(a.png) white'><p style='color:white'>Pay</div>",
        "<div style='background:rgba(0,0,0,.6)'><p style='color:white'>Pay</div>",
        "<div style='background:var(--brand)'><p style='color:white'>Pay</div>",
        "<div style='background:oklch(.3 .1 20)'><p style='color:white'>Pay</div>",
        "<div><i style='position:absolute;background:red'></i><p style='color:#fff'>Pay</div>",
        "<style>p::before{content:'';position:absolute;background:red}</style>"
        "<p style=color:#fff>Pay",
        "<p style='color:white;text-shadow:0 0 2px black'>Pay",
        "<p style='color:transparent;background:url(a.png);background-clip:text'>Pay",
        "<div style='color:white'><a href=/a>Pay</a></div>",
        "<link rel=stylesheet href=site.css><div class=hero><p style='color:white'>Pay</div>",
        "<style>html {visibility:hidden} body {display:none}</style>Pay",
        "Pay<p hidden> &zwnj;&nbsp;<script>track()</script></p><img hidden src=a.gif>",
    ],
)
def test_text_that_a_reader_sees_stays_with_no_warning(body):
    assert outcome(page(body)) == ("Pay", [])


OPENED_BY_SCRIPT = [
    "<p role=tabpanel hidden>more",
    "<button aria-controls='a b'></button><hr><p id=b style='display:none'>more",
    "<a href=#b></a><p id=b style='visibility:hidden'>more",
    "<i data-bs-target=.b></i><p class=b hidden>more",
    "<i onclick=\"show(event, 'b')\"></i><hr><p id=b hidden>more",
    "<p class=b hidden>more</p><script>$('.b').toggle()</script>",
    "<p class=b hidden>more</p><script>document.getElementsByClassName('b')</script>",
    "<h3><button aria-expanded=false></button></h3><p style='max-height:0;overflow:hidden'>more",
    "<i class=q></i><p hidden>more</p><script>$('.q').click(e => $(e.target).next())</script>",
    "<dl><dt></dt><dd hidden>more</dl><script>$('dt').click(e => $(e.target).next())</script>",
    "<div id=a><p hidden>more</div><script>document.querySelectorAll('#a p')</script>",
    "<i onclick=\"this.nextElementSibling.style.display='block'\"></i><p hidden>more",
    "<button data-pane=b></button><hr><p id=b hidden>more",
    "<i onclick='b.hidden=false'></i><hr><p id=b hidden>more",
    "<p id=b2 hidden>more</p><script>document.getElementById('b' + n)</script>",
    "<p class='b active'></p><p class=b hidden>more",
    "<p class=mySlides hidden>more",
    "<p class=tabcontent hidden>more",
    "<div hidden><div role=dialog>more</div></div>",
    "<style>.b {display:none} .a.is-open .b {display:block}</style><p class=a><b class=b>more",
    "<style>.b:not(.show) {display:none}</style><p class=b>more",
    "<style>.b {opacity:0} .b.visible {opacity:1}</style><p class=b>more",
]
OPENED_BY_BROWSER = [
    "<details><summary></summary>more</details>",
    "<p hidden=until-found>more",
    "<style>b {display:none} p:hover b {display:inline}</style><p><b>more",
    "<style>b {display:none} b:target {display:block}</style><b>more",
    "<style>b:not(:target) {display:none}</style><b>more",
    "<style>input, b {display:none} :checked ~ b {display:block}</style><input type=radio><b>more",
    "<style>b {background:black} b:hover {color:white}</style><b>more",
]


@pytest.mark.parametrize("body", OPENED_BY_SCRIPT + OPENED_BY_BROWSER)
def test_what_a_click_opens_stays_with_no_warning(body):
    assert outcome(page(body)) == ("more", [])


@pytest.mark.parametrize("body", OPENED_BY_SCRIPT)
def test_a_mail_runs_no_script(body):
    assert outcome(mail(body)) == ("", ["hidden-text"])


def test_text_beside_a_button_that_offers_more_stays():
    body = "<p hidden>Rain<p><button>Read more</button><p>Sun<p hidden>never"
    assert outcome(page(body)) == ("Rain Read more Sun", ["hidden-text"])


def test_a_button_that_outlook_draws_itself_stays_in_a_mail():
    body = "<p><!--[if mso]>Book<![endif]--><a href=/b style='mso-hide:all'>Book</a>"
    assert outcome(mail(body)) == ("Book", [])


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("<a href=#main class=sr>Skip to content</a>Body", "Body"),
        ("<a href=/>Home <i class=sr>(current page)</i></a>", "Home"),
        ("<i class=sr>Tea</i><b>Tea</b>", "Tea"),
        ("<i class=sr>$12.99</i><b aria-hidden=true>$12<small>99</small></b>", "$12.99"),
        ("<b aria-hidden=true>$12<small>99</small></b><i class=sr>$12.99</i>", "$12.99"),
        ("<b aria-hidden=true>★★☆</b><i class=sr>2 of 3</i>", "★★☆"),
        ("Parking<p><b aria-hidden=true class=icon></b><i class=sr>No</i>", "Parking No"),
    ],
)
def test_text_for_screen_readers_is_given_once_and_a_label_is_no_cause_for_a_warning(body, text):
    sheet = "<style>.sr {position:absolute; clip:rect(0,0,0,0)}</style>"
    assert outcome(page(sheet + body)) == (text, [])


def test_a_hidden_picture_is_left_out_with_a_warning():
    Image.new("RGB", (4, 3)).save(file := BytesIO(), "PNG")
    body = f"Pay<img hidden src='data:image/png;base64,{b64encode(file.getvalue()).decode()}'>"
    assert (page(body).pictures, outcome(page(body))) == ([], ("Pay", ["hidden-text"]))
    assert len(page(body, hidden="keep").pictures) == 1


def test_html_in_markdown_follows_the_same_rule():
    text = "Pay <span style='color: white'>never</span>"
    assert outcome(read("a.md", text)) == ("Pay", ["hidden-text"])
    assert outcome(read("a.md", text, hidden="keep")) == ("Pay never", [])


def test_hidden_letters_do_not_split_a_word():
    assert page("in<b style='font-size:0'>xx</b>voi<b hidden>x</b>ce").text == "invoice"


def test_an_unseen_cell_keeps_its_place_and_an_unseen_row_goes():
    body = """<table><tr><td style='visibility:hidden'>a<td style='opacity:0'>b<td>c
        <tr style='visibility:collapse'><td>d<td>e<td>f<tr><td hidden>g<td>h<td>i<td>j</table>"""
    assert page(body).rows == [["", "", "c"], ["h", "i", "j"]]


OLD_DOCTYPE = '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.0 Transitional//EN">'


@pytest.mark.parametrize(
    ("html", "is_seen"),
    [
        (f"{OLD_DOCTYPE}<div style='font-size:0'><table><td>not", True),
        (f"{OLD_DOCTYPE}<font color=white><table><td>not", True),
        ("<table bgcolor=black style='color:white'><td><table bgcolor=white><td>not", True),
        ("<table bgcolor=black style='color:white'><td><table><td>not", True),
        ("<p bgcolor=black>not", True),
        ("<table><td bgcolor=navy style='color:white;background-color:none'>not", True),
        ("<!doctype html><font color=white><table><td>not", False),
        ("<body text=white><table><td>not", False),
        ("<table><td bgcolor=black>not", False),
    ],
)
def test_old_and_invalid_markup_hides_only_what_it_does_in_a_browser(html, is_seen):
    assert ("not" in read("a.html", html).text) == is_seen
