"""`text-format=markdown`, from the upload to the events and the client."""

from pathlib import Path

import docflow
from tests.integration.test_ranges import chapter, ranges_read
from tests.support.printing import pdf

GUIDE = Path(__file__).parents[1] / "golden/inputs/guide.html"


def test_markdown_is_stored_published_chunked_and_downloaded(deploy, tmp_path):
    stack = deploy(TextFormat="markdown", Flow="chunk")
    local = docflow.decode(GUIDE, text_format="markdown").text

    manifest = stack.decode("guide.html", GUIDE.read_bytes())

    (text,), chunks = stack.text_events(), stack.chunk_events()
    assert text["text"] == local == stack.client.text("guide.html")
    assert local.startswith("# Planting *Malus* trees\n\n")
    assert [(local[c["char_offset"] :][: c["char_length"]], c["heading_path"]) for c in chunks] == [
        (chunks[0]["chunk"], ["Planting Malus trees"]),
        (chunks[1]["chunk"], ["Planting Malus trees", "Varieties"]),
    ]
    for event in (text, *chunks):
        stored = stack.aws.s3.head_object(Bucket=stack.objects.bucket, Key=event["location"]["key"])
        assert stored["ContentType"] == "text/markdown; charset=utf-8"
    folder = stack.client.download("guide.html", tmp_path / "out") / str(manifest.revision)
    assert "![A green square](image-0001.png)" in (folder / "section-0001.md").read_text("utf-8")
    assert {file.name for file in folder.iterdir()} == {
        *("section-0001.md", "section-0001-chunk-0001.md", "section-0001-chunk-0002.md"),
        *("image-0001.png", "elements.jsonl", "chunks.jsonl"),
    }


def test_page_ranges_give_the_markdown_of_the_whole(deploy, two_pages_a_range, tmp_path):
    stack = deploy()
    (file := tmp_path / "a.pdf").write_bytes(pdf(*map(chapter, range(4))))

    manifest = stack.decode("a.pdf", file.read_bytes(), text_format="markdown")

    assert sorted(ranges_read(stack)) == [(1, 2), (3, 4)]
    assert stack.text(manifest.id) == docflow.decode(file, text_format="markdown").text
    assert stack.text(manifest.id).count("![](image-0001.png)") == 4
