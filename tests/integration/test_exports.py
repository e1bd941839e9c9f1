"""`docflow export` to other tools' formats, each read back by that tool's own library."""

import json
import re
import shutil
from types import SimpleNamespace

import botocore.session
import pyarrow.parquet as pq
import pytest
from botocore.validate import validate_parameters
from opensearchpy import JSONSerializer, helpers

from docflow.cli.main import main
from docflow.exporting import parquet, passages
from docflow.model.attributes import parse_sidecar
from tests.support import snapshots
from tests.support.decoded_folders import decode_into
from tests.support.serving import ROOT

OLD_LIBRARY = ROOT / "tests/libraries/format-1"
GUIDE = "# Locks\n\nAda keeps the Mill lock.\n\n# Weirs\n\nSam keeps the weir\u2028at 東京.\n"
SHORT = "Sam keeps the *weir*\u2028at 東京."
ATTRIBUTES = {"acl": ["ann", "bo"], "year": 2026, "public": False, "title": "Mine", "a.b": "c"}


@pytest.fixture
def add(tmp_path):
    return lambda name, *more, **options: decode_into(
        tmp_path / "out", tmp_path / name, *more, **options
    )


@pytest.fixture
def export(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        assert main(["export", "--from", "out", *map(str, arguments)]) == code
        return capsys.readouterr()

    return run


def rows(output):
    return [json.loads(line) for line in output.splitlines()]


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_each_line_is_a_chunk_or_else_a_section_with_the_same_fields(add, export, tmp_path):
    guide = add("a.md", GUIDE, ATTRIBUTES, flow="chunk", section_strategy="heading")
    add("b.txt", "Plain.")

    first, second, plain = rows(export("--to", "jsonl").out)

    assert [first["id"], second["id"]] == [chunk.id for chunk in guide.chunks]
    assert (first["root"], first["source"]) == (guide.id, str(tmp_path / "a.md"))
    assert (first["text"], first["attributes"]) == ("Locks\n\nAda keeps the Mill lock.", ATTRIBUTES)
    assert (second["heading_path"], second["context"][-5:]) == (["Weirs"], "Weirs")
    assert second["text"] == guide.text[second["char_offset"] :]
    assert (plain["document_type"], plain["text"], plain["context"]) == ("section", "Plain.", None)
    assert list(plain) == list(first)


def test_a_folders_documents_are_chosen_by_path_name_id_or_owner(add, export):
    first, _ = add("a.txt", "One.", user="ann"), add("b.txt", "Two.")

    for choice in (["./a.txt"], ["a.txt"], [first.id], ["--user", "ann"]):
        assert [row["text"] for row in rows(export("--to", "jsonl", *choice).out)] == ["One."]
    assert "out has no c.txt" in export("--to", "jsonl", "a.txt", "c.txt", code=2).err
    assert "No such document" in export("--to", "jsonl", "--user", "bo", code=2).err


def test_the_last_good_revision_stands_in_for_a_rejected_one_and_is_named(add, export):
    for content in ("Good.", "", b"\0\1\2"):
        add("a.txt", content)
    add("never.txt", "")

    out, err = export("--to", "jsonl")

    assert [(row["text"], row["revision"]) for row in rows(out)] == [("Good.", 1)]
    assert "a.txt: Revision 1, the last good one, is used. Its status is rejected" in err
    assert "never.txt: It has no text. Its status is rejected (empty)" in err


def test_the_last_good_revision_is_chosen_by_its_own_owner(add, export):
    add("a.txt", "Ann's.", user="ann")
    add("a.txt", "", user="bo")

    assert rows(export("--to", "jsonl", "--user", "ann").out)[0]["text"] == "Ann's."
    assert export("--to", "jsonl", "--user", "bo", code=2).out == ""


def test_unfinished_chunks_and_a_damaged_manifest_leave_out_only_their_documents(
    add, export, tmp_path
):
    cut = add("cut.md", GUIDE, flow="chunk", section_strategy="heading")
    listing = tmp_path / f"out/doc/{cut.id}/1/chunks.jsonl"
    listing.write_text(listing.read_text().splitlines()[0])
    damaged = add("damaged.txt", "Lost.")
    (tmp_path / f"out/doc/{damaged.id}/manifest.json").write_text("{")
    add("whole.txt", "Whole.")

    out, err = export("--to", "jsonl", code=1)

    assert [row["text"] for row in rows(out)] == ["Whole."]
    assert "cut.md: It is left out. Its chunks are not finished." in err
    assert f"{damaged.id}: It is left out. Its manifest is missing or damaged." in err


def test_a_missing_text_or_a_damaged_chunk_list_leaves_out_only_its_document(add, export, tmp_path):
    partial = add("partial.md", GUIDE, section_strategy="heading")
    (tmp_path / "out" / partial.published[-1].key).unlink()
    damaged = add("damaged.txt", "Lost.", flow="chunk")
    (tmp_path / f"out/doc/{damaged.id}/1/chunks.jsonl").write_text("{")
    add("whole.txt", "Whole.")

    out, err = export("--to", "jsonl", code=1)

    assert ([row["text"] for row in rows(out)], err.count("missing or damaged")) == (["Whole."], 2)


@pytest.mark.parametrize("to", ["jsonl", "parquet", "opensearch", "bedrock-kb"])
def test_an_interrupted_export_leaves_the_last_one_as_it_was(
    add, export, tmp_path, monkeypatch, to
):
    add("a.txt", "One.")
    export("--to", to, "--out", "exports/last")
    before, describe = files(tmp_path / "exports"), passages._describe
    add("a.txt", "Changed.")
    add("b.txt", "Two.")

    def interrupt_the_second(manifest, child, text, codes):
        if text == "Two.":
            raise KeyboardInterrupt
        return describe(manifest, child, text, codes)

    monkeypatch.setattr(passages, "_describe", interrupt_the_second)
    for name in ("last", "new"):
        export("--to", to, "--out", f"exports/{name}", code=130)

    assert files(tmp_path / "exports") == before
    assert [path.name for path in (tmp_path / "exports").iterdir()] == ["last"]


def test_parquet_has_one_schema_and_all_that_the_lines_have(add, export, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 2)
    add("a.txt", "Plain.")
    export("--to", "parquet", "--out", "first.parquet")
    add("b.md", GUIDE, ATTRIBUTES, flow="chunk", section_strategy="heading")
    add("c.html", "<title>Tides</title><meta name=author content=Ada><p>High.", {"year": "none"})

    export("--to", "parquet", "--out", "all.parquet")

    table = pq.read_table("all.parquet")
    found = [row | {"attributes": json.loads(row["attributes"])} for row in table.to_pylist()]
    assert found == rows(export("--to", "jsonl").out)
    assert table.schema == pq.read_schema("first.parquet")
    assert pq.read_metadata("all.parquet").num_row_groups == 2


def test_opensearchs_client_would_send_the_same_lines_and_the_manual_maps_each_field(add, export):
    document = add("a.md", SHORT, ATTRIBUTES, flow="chunk")
    serializer, sent = JSONSerializer(), []

    def bulk(body, **_):
        sent.append(body)
        return {"items": [{"index": {"status": 201}}]}

    out = export("--to", "opensearch", "--index", "canal").out
    action, source = map(serializer.loads, out.splitlines())
    client = SimpleNamespace(transport=SimpleNamespace(serializer=serializer), bulk=bulk)
    helpers.bulk(client, [{"_index": "canal", "_id": document.chunks[0].id, "_source": source}])

    assert [json.loads(line) for line in sent[0].split("\n")[:-1]] == [action, source]
    assert out.endswith("\n")
    assert source["attributes"] == [
        *("a.b=c", "acl=ann", "acl=bo", "public=false", "title=Mine", "year=2026")
    ]
    manual = (ROOT / "docs/exports.md").read_text("utf-8")
    mapping = json.loads(re.search(r"(?s)'(\{\"mappings.*?)'", manual)[1])["mappings"]
    assert mapping["date_detection"] is False
    assert mapping["properties"].keys() <= source.keys()


def test_a_bedrock_sidecar_has_the_services_own_shape(add, export, tmp_path):
    given = ATTRIBUTES | {"blank": "", "none": []}
    document = add("..\nodd name?.md", SHORT, given, flow="chunk", text_format="markdown")
    model = botocore.session.get_session().get_service_model("bedrock-agent")

    export("--to", "bedrock-kb", "--out", "kb")

    found, name = files(tmp_path / "kb"), f"{document.id}/section-0001-chunk-0001.md"
    assert found.keys() == {name, f"{name}.metadata.json"}
    assert found[name].decode() == document.text
    typed = json.loads(found[f"{name}.metadata.json"])["metadataAttributes"]
    inline = [{"key": key, "value": each["value"]} for key, each in typed.items()]
    validate_parameters(
        {"type": "IN_LINE_ATTRIBUTE", "inlineAttributes": inline},
        model.shape_for("DocumentMetadata"),
    )
    assert [key for key, each in typed.items() if each["includeForEmbedding"]] == ["context"]
    values = parse_sidecar(name, found[f"{name}.metadata.json"])
    assert (values["acl"], values["year"], values["public"]) == (["ann", "bo"], 2026, False)
    assert (values["title"], values["attribute_title"]) == (document.title, "Mine")
    assert not {"blank", "none"} & values.keys()


def test_a_bedrock_folder_that_is_exported_again_keeps_nothing_stale(add, export, tmp_path):
    add("a.md", GUIDE, section_strategy="heading")
    gone = add("gone.txt", "Gone.")
    export("--to", "bedrock-kb", "--out", "kb")
    shorter = add("a.md", "Short.")
    shutil.rmtree(tmp_path / "out/doc" / gone.id)

    export("--to", "bedrock-kb", "--out", "kb")

    name = f"{shorter.id}/section-0001.txt"
    assert files(tmp_path / "kb").keys() == {name, f"{name}.metadata.json"}


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"acl": list("abcdefghijk")}, "acl has 11 items, against Bedrock's limit of 10."),
        ({"note": "x" * 2049}, "note has 2,049 characters"),
        ({"acl": ["x" * 2049]}, "acl has an item of 2,049 characters"),
        ({f"a{n}": n for n in range(50)}, "attributes, against Bedrock's limit of 50."),
        ({"big": ["é" * 990] * 5}, "most of all big"),
    ],
)
def test_a_document_past_bedrocks_limits_is_refused_by_name(
    add, export, tmp_path, attributes, message
):
    add("large.txt", "Large.", attributes)
    small = add("small.txt", "Small.")

    err = export("--to", "bedrock-kb", "--out", "kb", code=1).err

    assert "large.txt: It is left out." in err
    assert message in err
    assert [path.name for path in (tmp_path / "kb").iterdir()] == [small.id]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "N-Quads come from a stack"),
        (["--to", "parquet"], "needs --out"),
        (["--to", "jsonl", "--out", "out"], "Is a directory"),
        (["--to", "jsonl", "--stack", "docflow"], "either --from"),
        (["--to", "jsonl", "--from", "nowhere"], "nowhere has no doc/"),
        (["--to", "bedrock-kb", "--out", "out"], "is not from an export"),
        (["--to", "bedrock-kb", "--out", "out/doc"], "is not from an export"),
        (["--to", "bedrock-kb", "--out", "a.txt"], "is a file"),
        (["--to", "bedrock-kb", "--out", "."], "is the working folder"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(add, export, tmp_path, arguments, message):
    add("a.txt", "One.")
    before = files(tmp_path)

    assert message in export(*arguments, code=2).err
    assert files(tmp_path) == before


def test_a_folder_of_the_first_release_is_exported(export):
    found = rows(export("--to", "jsonl", "--from", OLD_LIBRARY / "folder").out)

    assert [row["heading_path"] for row in found] == [["The Tannery Canal"]] * 2


def test_a_library_of_the_first_release_is_exported(deploy, monkeypatch, capsys):
    stack = deploy(Extraction="true")
    snapshots.load(stack, OLD_LIBRARY)
    monkeypatch.setattr("docflow.cli.library.connection._client", lambda args: stack.client)

    assert main(["export", "--to", "jsonl", "locks.pdf", "overwritten.txt"]) == 0

    out, err = capsys.readouterr()
    assert [(row["document_type"], row["text"]) for row in rows(out)] == [
        ("chunk", "Tom keeps Tannery."),
        ("chunk", "The water is high in spring."),
        ("chunk", "Ada keeps Mill."),
        ("chunk", "Mia keeps Quarry."),
    ]
    assert "overwritten.txt: Revision 1, the last good one, is used." in err


def test_a_stacks_document_is_left_out_until_its_chunks_are_finished(deploy, monkeypatch, capsys):
    stack = deploy(Flow="chunk")
    monkeypatch.setattr("docflow.cli.library.connection._client", lambda args: stack.client)
    stack.decode("a.txt", b"Done.")
    stack.put("b.txt", b"Waiting.", flow="chunk")
    stack.step()
    command = ["export", "--to", "jsonl", "--collection", "default"]
    capsys.readouterr()

    assert main(command) == 1
    out, err = capsys.readouterr()
    assert [row["source"] for row in rows(out)] == [f"s3://{stack.input_bucket}/a.txt"]
    assert "b.txt: It is left out. It is still being worked on" in err

    monkeypatch.setattr("time.sleep", lambda seconds: stack.step())
    assert main([*command, "--wait"]) == 0
    out = capsys.readouterr().out
    assert re.findall(r'"text": "(\w+)', out) == ["Done", "Waiting"]


@pytest.mark.parametrize("to", ["jsonl", "nquads"])
def test_an_export_waits_for_a_named_upload_that_is_still_queued(stack, docflow, monkeypatch, to):
    stack.put("a.txt", b"Queued.")
    monkeypatch.setattr("time.sleep", lambda seconds: stack.step())

    assert "urn:section:" in docflow("export", "a.txt", "--to", to, "--wait")


@pytest.mark.parametrize("lost", ["section-0001.txt", "manifest.json"])
def test_a_revision_that_goes_while_it_is_read_does_not_end_the_export(stack, docflow, lost):
    going = stack.decode("a.txt", b"Going.")
    stack.decode("b.txt", b"Staying.")
    for key in stack.objects.keys(f"doc/{going.id}/"):
        if key.endswith(lost):
            stack.aws.s3.delete_object(Bucket=stack.objects.bucket, Key=key)

    printed = docflow("export", "a.txt", "b.txt", "--to", "jsonl", code=1)

    assert '"text": "Staying."' in printed
    assert "a.txt: It is left out. The document was replaced or removed" in printed
