"""Only `reprocess --to-collection` moves a document, and commands keep users apart."""

from datetime import UTC, datetime, timedelta

import pytest

from docflow import LibraryError
from docflow.model import keys
from tests.integration.test_triggers import inline

ANN = {"user": "ann", "collection": "hr"}
BO = {"user": "bo", "collection": "hr"}


def place(stack, name="a.txt"):
    """Where the document is, as its entry, its manifest and the listing all say."""
    stack.run_until_idle()
    entry, manifest = stack.client.status(name), stack.client.manifest(name)
    assert (entry.user, entry.collection) == (manifest.user, manifest.collection)
    assert entry in stack.client.documents(user=entry.user, collection=entry.collection)
    return f"{entry.user}/{entry.collection}", stack.client.text(name)


def error(stack, name="a.txt"):
    entry = stack.client.status(name)
    return entry.error and (entry.status, entry.error.code)


@pytest.mark.parametrize("names", [{}, ANN, {"user": "ann"}, {"collection": "hr"}])
def test_an_upload_that_names_nobody_else_leaves_the_document_where_it_is(stack, names):
    stack.decode("a.txt", b"Old.", **ANN)

    stack.decode("a.txt", b"New.", **names)

    assert place(stack) == ("ann/hr", "New.")
    assert {event["metadata"]["user"] for event in stack.text_events()} == {"ann"}


def test_the_same_bytes_with_no_names_are_no_new_revision(stack):
    stack.decode("a.txt", b"Same.", **ANN)

    assert stack.decode("a.txt", b"Same.").revision == 1


@pytest.mark.parametrize("is_queued", [False, True])
@pytest.mark.parametrize("names", [{}, ANN, {"user": "ann", "collection": "restricted"}])
def test_no_upload_undoes_a_move(stack, names, is_queued):
    stack.decode("a.txt", b"Old.", **ANN)
    stack.client.reprocess("a.txt", collection="restricted")
    if not is_queued:
        stack.run_until_idle()

    stack.decode("a.txt", b"New.", **names)

    assert place(stack) == ("ann/restricted", "New.")


@pytest.mark.parametrize(
    "names",
    [BO, {"user": "bo"}, {"user": "default"}, {"collection": "sales"}, BO | {"process": "false"}],
)
def test_an_upload_that_names_another_owner_is_rejected_and_shows_nowhere(stack, names):
    stack.decode("a.txt", b"Hers.", title="Her title", **ANN)
    stack.text_events()

    stack.decode("a.txt", b"His.", title="His title", **names)
    stack.client.reprocess("a.txt")

    assert (place(stack), error(stack)) == (("ann/hr", "Hers."), ("rejected", "owner-conflict"))
    assert [(e.user, e.title) for e in stack.client.documents()] == [("ann", "a.txt")]
    assert (list(stack.client.documents(**BO)), stack.text_events()) == ([], [])
    assert stack.lifecycle()[-1]["error"]["code"] == "owner-conflict"
    stack.decode("a.txt", b"Hers again.")
    assert (place(stack), error(stack)) == (("ann/hr", "Hers again."), None)


@pytest.mark.parametrize("first", [{"process": "false"}, {"strategy": "unheard-of"}])
def test_a_document_has_its_owner_before_it_has_text(stack, first):
    stack.decode("a.txt", b"Old.", **ANN, **first)

    stack.decode("a.txt", b"New.")

    assert place(stack) == ("ann/hr", "New.")


def test_moving_the_document_to_the_collection_that_was_named_ends_a_conflict(stack):
    stack.decode("a.txt", b"Old.", **ANN)
    stack.decode("a.txt", b"New.", user="ann", collection="sales")

    stack.client.reprocess("a.txt", collection="sales")

    assert place(stack) == ("ann/sales", "New.")


def test_a_move_that_is_rejected_is_not_shown_as_done_and_waits_for_a_good_upload(stack):
    stack.decode("a.txt", b"Old.", **ANN)
    stack.decode("a.txt", b"")

    stack.client.reprocess("a.txt", collection="restricted")

    assert place(stack) == ("ann/hr", "Old.")
    stack.decode("a.txt", b"New.")
    assert place(stack) == ("ann/restricted", "New.")


@pytest.mark.parametrize("by_command", [False, True])
@pytest.mark.parametrize(("names", "owner"), [(BO, "bo/hr"), ({}, "default/default")])
def test_after_a_removal_the_key_is_free(stack, by_command, names, owner):
    stack.decode("a.txt", b"Hers.", **ANN)
    stack.client.reprocess("a.txt", collection="restricted")
    stack.client.remove("a.txt") if by_command else stack.delete("a.txt")
    stack.run_until_idle()

    stack.decode("a.txt", b"His.", **names)

    assert place(stack) == (owner, "His.")


@pytest.mark.parametrize("is_put_seen_first", [False, True])
@pytest.mark.parametrize("names", [BO, ANN | {"process": "false"}])
def test_a_delete_counts_even_if_the_key_is_uploaded_again_at_once(stack, names, is_put_seen_first):
    name = stack.decode("a.txt", b"Hers.", **ANN).id
    stack.delete("a.txt")
    stack.put("a.txt", b"Next.", **names)
    events = [stack.uploads.receive(), stack.uploads.receive()]

    for event in 2 * (events[::-1] if is_put_seen_first else events):
        stack.function.invoke(event)

    entry = stack.client.wait(name, timeout=0)
    assert (entry.user, entry.error) == (names["user"], None)
    assert b"Hers." not in map(stack.objects.read, stack.objects.keys(""))
    assert [kind for kind, _ in stack.announced()].count("Removed") == 1


@pytest.mark.parametrize("version", [None, "purged"])
def test_neither_an_old_delete_nor_a_purged_version_frees_the_key(stack, version):
    stack.decode("a.txt", b"Hers.", **ANN)
    event = stack.notification("a.txt")
    time_of_it = datetime.now(UTC) - timedelta(minutes=0 if version else 1)
    event["Records"][0] |= {
        "eventName": "ObjectRemoved:Delete",
        "eventTime": time_of_it.isoformat(),
    }
    event["Records"][0]["s3"]["object"]["versionId"] = version
    stack.put("a.txt", b"His.", **BO)

    stack.function.invoke(event)

    assert place(stack) == ("ann/hr", "Hers.")


@pytest.mark.parametrize("was_removed", [False, True])
@pytest.mark.parametrize(("names", "code"), [({}, None), (BO, "owner-conflict")])
def test_the_client_fixes_the_owner_while_its_upload_is_queued(
    stack, tmp_path, names, code, was_removed
):
    (file := tmp_path / "a.txt").write_text("Hers.")
    if was_removed:
        stack.decode("ann/hr/a.txt", b"Old.")
        stack.client.remove("ann/hr/a.txt")
    address = stack.client.upload(file, **ANN)
    assert not stack.client.is_done(address)

    stack.decode("ann/hr/a.txt", b"Later.", **names)

    entry = stack.client.wait(address, timeout=0)
    assert (entry.user, entry.collection, entry.error and entry.error.code) == ("ann", "hr", code)


def test_a_move_is_refused_while_a_strangers_upload_is_in_its_way(stack):
    stack.decode("a.txt", b"Hers.", **ANN)
    stack.put("a.txt", b"His.", **BO)

    with pytest.raises(LibraryError, match="was not moved"):
        stack.client.reprocess("a.txt", collection="restricted")


def test_a_queued_move_is_not_put_off_by_an_upload_that_is_only_to_be_stored(stack):
    stack.decode("a.txt", b"Old.", **ANN)
    stack.client.reprocess("a.txt", collection="restricted")

    stack.put("a.txt", b"New.", process="false")

    assert place(stack) == ("ann/restricted", "New.")


@pytest.mark.parametrize("is_queued", [False, True])
@pytest.mark.parametrize(("names", "owner"), [({}, "ann/restricted"), (BO, "bo/hr")])
def test_a_reprocess_brings_a_removed_upload_back_to_its_own_owner(stack, names, owner, is_queued):
    stack.decode("a.txt", b"Old.", **ANN)
    stack.client.reprocess("a.txt", collection="restricted")
    stack.decode("a.txt", b"Rejected.", user="cy")
    (stack.put if is_queued else stack.decode)("a.txt", b"New.", **names)
    stack.client.remove("a.txt")

    stack.client.reprocess("a.txt")

    assert place(stack) == (owner, "New.")


def test_under_a_key_pattern_the_collection_in_the_metadata_is_held_to_the_rule(deploy):
    stack = deploy(KeyPattern="{user}/")
    stack.decode("ann/a.txt", b"Old.", collection="hr")

    stack.decode("ann/a.txt", b"New.", user="bo")
    stack.decode("ann/a.txt", b"Other.", collection="sales")

    assert place(stack, "ann/a.txt") == ("ann/hr", "New.")


def test_an_inline_id_sent_to_a_second_collection_leaves_the_first_and_its_bytes(stack):
    name = keys.inline_id("ann", "a.txt")
    stack.send(inline(b"First.", id="a.txt", **ANN))
    stack.function.invoke(first := stack.uploads.receive())
    stack.send(inline(b"Second.", id="a.txt", user="ann", collection="sales"))
    second = stack.uploads.receive()

    for message in (second, second, first):
        stack.function.invoke(message)

    assert (place(stack, name), error(stack, name)) == (
        ("ann/hr", "First."),
        ("rejected", "owner-conflict"),
    )
    assert stack.announced() == [("Decoded", 1), ("Rejected", 2)]
    stack.client.reprocess(name)
    assert (place(stack, name), error(stack, name)) == (("ann/hr", "First."), None)
    stack.send(inline(b"Third.", id="a.txt", user="ann"))
    assert place(stack, name) == ("ann/hr", "Third.")


@pytest.mark.parametrize("overtaken_at", ["HeadObject", "PutObject", "PutItem", "BatchWriteItem"])
def test_of_two_inline_messages_at_once_one_is_decoded_and_the_other_is_told(stack, overtaken_at):
    for collection in ("hr", "sales"):
        stack.send(inline(collection.encode(), id="a.txt", collection=collection))
    first, second = stack.uploads.receive(), stack.uploads.receive()
    stack.function.before_first(overtaken_at, lambda: stack.another_function().invoke(second))

    stack.function.invoke(first)

    owner, text = place(stack, keys.inline_id("default", "a.txt"))
    assert owner == f"default/{text}"
    assert [e["error"]["code"] for e in stack.lifecycle() if e["error"]] == ["owner-conflict"]


@pytest.mark.parametrize("command", ["export", "get", "reprocess", "republish"])
def test_a_collection_that_several_users_have_needs_a_user(
    stack, docflow, command, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    hers = stack.decode("a.txt", b"Hers.", **ANN).id
    assert hers in docflow(command, "--collection", "hr")
    his = stack.decode("b.txt", b"", **BO).id

    for more in ((), ("--status", "decoded")):
        assert "--user" in docflow(command, "--collection", "hr", *more, code=2)

    shown = docflow(command, "--collection", "hr", "--user", "ann")
    assert (hers in shown, his in shown) == (True, False)
