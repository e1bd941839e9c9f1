import pytest

from tests.support.reading import read

STORY = "The taps on the east path work again, and the hoses are back in the shed."


def rss(item):
    namespace = 'xmlns:content="http://purl.org/rss/1.0/modules/content/"'
    return f'<rss version="2.0" {namespace}><channel><item>{item}</item></channel></rss>'


@pytest.mark.parametrize(
    "feed",
    [
        '<rss version="0.91"><channel><title>News</title><item><title>Tea &amp; cake</title>'
        "<description>5 &amp;lt; 6 é</description></item></channel></rss>",
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        'xmlns="http://purl.org/rss/1.0/"><channel><title>News</title></channel><item>'
        "<title>Tea &amp; cake</title><description>5 &amp;lt; 6 é</description></item></rdf:RDF>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry>'
        "<title>Tea &amp; cake</title><content>5 &lt; 6 é</content></entry></feed>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><title type="html">'
        'Tea &amp;amp; cake</title><content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">'
        "5 &lt; <b>6</b> é</div></content></entry></feed>",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_each_kind_of_feed_reads_as_its_entries(feed, encoding):
    reading = read("a.rss", f'<?xml version="1.0" encoding="{encoding}"?>{feed}'.encode(encoding))

    assert (reading.texts, reading.notices) == (["News", "Tea & cake", "5 < 6 é"], [])


@pytest.mark.parametrize(
    ("summary", "texts"),
    [
        (STORY, [STORY]),
        ("The taps on the east pa [&#8230;]", [STORY]),
        ("The taps on... Continue reading Water is back on at the allotments", [STORY]),
        ("The taps on the east path work again, and the Read more", [STORY]),
        ("The taps on the e\u0301ast path…", [STORY]),
        ("Good news for growers.", ["Good news for growers.", STORY]),
    ],
)
def test_a_summary_is_kept_only_if_it_is_not_cut_from_the_content(summary, texts):
    item = f"<description>{summary}</description><content:encoded>{STORY}</content:encoded>"

    assert read("a.rss", rss(item)).texts == texts


def test_an_entry_has_its_author_and_date_and_its_headings_lie_under_its_title():
    item = """<title>Water</title><author>Ann</author><pubDate>3 May 2030</pubDate>
        <description><![CDATA[<h1>Taps</h1>Do <s>not</s> drink]]></description>"""

    reading = read("a.rss", rss(item))

    assert reading.texts == ["Water", "Ann, 3 May 2030", "Taps", "Do ~~not~~ drink"]
    assert [element.level for element in reading.elements] == [2, None, 3, None]


def test_an_emoji_may_be_written_as_two_references():
    assert read("a.rss", rss("<title>&#55357;&#xDE00; &#xD83D;</title>")).text == "😀 \ufffd"


def test_what_an_entry_hides_is_left_out():
    feed = rss('<description><![CDATA[Pay <b style="display:none">9999</b>]]></description>')

    assert (read("a.rss", feed).text, read("a.rss", feed, hidden="keep").text) == (
        "Pay",
        "Pay 9999",
    )


def test_a_feed_that_is_cut_short_loses_no_word():
    reading = read(
        "a.rss", rss("<title>Water</title><description>Do not drink").split("</item>")[0]
    )

    assert "Do not drink" in reading.text
    assert [notice.code for notice in reading.notices] == ["read-as-text"]


def test_a_feed_never_reads_another_file(tmp_path):
    (other := tmp_path / "other.rss").write_text(rss("<title>secret</title>"))
    entity = f'<!DOCTYPE rss [<!ENTITY e SYSTEM "{other}">]>' + rss("<title>A &e;</title>")

    assert read("a.rss", str(other)).text == str(other)
    assert "secret" not in read("a.rss", entity).text
    assert "include-skipped" in [notice.code for notice in read("a.rss", entity).notices]
