"""The LangChain loader and the LlamaIndex reader, with those packages' own classes."""

import io
import json
import re
import sys
from importlib import import_module
from uuid import UUID

import pytest
from langchain_core.document_loaders import BaseLoader
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core import SimpleDirectoryReader
from llama_index.core.node_parser import TokenTextSplitter
from llama_index.core.schema import MetadataMode
from llama_index.core.vector_stores.utils import node_to_metadata_dict

from docflow.cli.main import main
from docflow.langchain import DocflowLoader
from docflow.llama_index import DocflowReader
from tests.support.decoded_folders import InProcess
from tests.support.serving import ROOT, SAMPLE

GUIDE = "# Locks\n\n" + "Ada keeps the Mill lock. " * 40
ACL = [f"secret-group-{number}" for number in range(300)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("docflow.decoding.interface._get_supervisor", lambda: InProcess(tmp_path))
    (folder := tmp_path / "files").mkdir()
    (folder / "guide.md").write_text(GUIDE)
    attributes = {"acl": ACL, "year": 2026, "user": "bo", "attribute_user": "cy", "text": "mine"}
    (folder / "guide.md.metadata.json").write_text(json.dumps({"metadataAttributes": attributes}))
    (folder / "note.txt").write_text("Sam keeps the weir.")
    return folder


def test_langchain_splits_and_stores_a_folder_with_flat_metadata(folder):
    loader = DocflowLoader(folder, flow="chunk", user="ann")
    store = InMemoryVectorStore(DeterministicFakeEmbedding(size=4))

    guide, note = loader.load()
    for _ in range(2):
        store.add_documents(loader.load())
    pieces = loader.load_and_split(RecursiveCharacterTextSplitter(chunk_size=300, chunk_overlap=0))

    assert isinstance(loader, BaseLoader)
    assert (note.page_content, note.metadata["file_name"]) == ("Sam keeps the weir.", "note.txt")
    assert list(store.store) == [str(UUID(guide.id)), str(UUID(note.id))]
    assert {type(value) for value in guide.metadata.values()} == {str, int}
    assert (json.loads(guide.metadata["acl"]), guide.metadata["year"]) == (ACL, 2026)
    assert len(pieces) > 4
    assert pieces[0].metadata == guide.metadata


def test_an_attribute_overwrites_no_field_and_no_other_attribute(folder):
    (guide,) = DocflowLoader([folder / "guide.md"], user="ann", keep_lists=True).load()

    names = "user", "attribute_user", "attribute_attribute_user", "attribute_text", "acl"
    assert [guide.metadata[name] for name in names] == ["ann", "cy", "bo", "mine", ACL]


def test_llama_index_splits_small_and_shows_its_models_no_attribute(folder):
    documents = DocflowReader(flow="chunk").load_data(folder)

    nodes = TokenTextSplitter(chunk_size=80, chunk_overlap=0).get_nodes_from_documents(documents)

    assert len(nodes) > 4
    assert nodes[0].ref_doc_id == DocflowReader(folder, flow="chunk").load_data()[0].id_
    assert node_to_metadata_dict(nodes[0], flat_metadata=True)["year"] == 2026
    for mode in (MetadataMode.EMBED, MetadataMode.LLM):
        assert nodes[0].get_metadata_str(mode) == f"context: {nodes[0].metadata['context']}"


def test_a_long_title_does_not_stop_llama_indexs_splitter(folder):
    documents = DocflowReader(folder / "note.txt", title="運河" * 90, flow="chunk").load_data()

    (node,) = TokenTextSplitter(chunk_size=64, chunk_overlap=0).get_nodes_from_documents(documents)

    assert node.get_content(MetadataMode.EMBED) == "Sam keeps the weir."


def test_the_reader_serves_as_a_directory_readers_extractor(folder):
    extractors = {".txt": DocflowReader()}

    (note,) = SimpleDirectoryReader(
        input_files=[folder / "note.txt"], file_extractor=extractors, raise_on_error=True
    ).load_data()

    assert (note.metadata["document_type"], note.metadata["file_size"]) == ("section", 19)


def test_loading_is_lazy_and_a_bad_file_raises_or_warns(folder):
    (folder / "later.pdf").write_bytes(b"%PDF-1.7 and no more")
    documents = DocflowLoader(folder).lazy_load()

    assert next(documents).metadata["file_name"] == "guide.md"
    with pytest.raises(ValueError, match=r"later.pdf cannot be loaded.*\(corrupt\)"):
        next(documents)
    with pytest.warns(UserWarning, match="later.pdf: It is left out"):
        assert len(DocflowLoader(folder, errors="warn").load()) == 2


def test_a_broken_link_a_missing_path_and_a_bad_setting_are_named(folder):
    (folder / "link.txt").symlink_to("nowhere")

    with pytest.raises(ValueError, match=r"link.txt cannot be loaded"):
        DocflowLoader(folder).load()
    with pytest.raises(FileNotFoundError, match="missing is not a file or a folder"):
        DocflowLoader(folder / "missing").load()
    with pytest.raises(ValueError, match="errors must be"):
        DocflowLoader(folder, errors="ignore")


def test_a_stacks_documents_are_chosen_by_name_or_owner(stack):
    stack.decode("a.txt", b"Ann's.", user="ann")
    stack.decode("b.txt", b"Bo's.", user="bo")
    stack.decode("c.txt", b"", user="bo")

    def texts(**choice):
        return [each.page_content for each in DocflowLoader(stack.client, **choice).load()]

    assert texts(user="ann") == texts(names=["a.txt"]) == ["Ann's."]
    with pytest.warns(UserWarning, match=r"c.txt: It has no text. Its status is rejected"):
        assert [each.text for each in DocflowReader(stack.client).load_data()] == [
            "Ann's.",
            "Bo's.",
        ]
    with pytest.raises(ValueError, match="Several users"):
        texts(collection="default")
    with pytest.raises(ValueError, match="not with flow"):
        texts(flow="chunk")


def test_a_queued_upload_is_unfinished_like_any_other(stack):
    stack.decode("a.txt", b"Done.")
    stack.put("b.txt", b"Queued.")

    with pytest.warns(UserWarning, match="b.txt: It is left out. It is still queued"):
        loaded = DocflowLoader(stack.client, names=["b.txt", "a.txt"], errors="warn").load()

    assert [each.page_content for each in loaded] == ["Done."]


@pytest.mark.parametrize("content", [b"a.txt", io.StringIO("a.txt")])
def test_content_is_not_taken_for_a_list_of_paths(content):
    with pytest.raises(TypeError, match="takes paths or a Client"):
        DocflowLoader(content).load()


@pytest.mark.filterwarnings("ignore:`langchain-community`")
def test_the_readmes_recipe_finds_the_answer(folder, monkeypatch, capsys):
    recipe = re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[1]
    (folder / "report.pdf").write_bytes(SAMPLE.read_bytes())
    monkeypatch.chdir(folder.rename(folder.with_name("samples")).parent)

    exec(recipe, {})

    assert "report.pdf 2 ## Delivery note" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("module", "missing", "package"),
    [
        ("docflow.langchain", "langchain_core.documents", "langchain-core"),
        ("docflow.llama_index", "llama_index.core.schema", "llama-index-core"),
    ],
)
def test_a_loader_without_its_framework_says_what_to_install(monkeypatch, module, missing, package):
    monkeypatch.delitem(sys.modules, module)
    monkeypatch.setitem(sys.modules, missing, None)

    with pytest.raises(ModuleNotFoundError, match=f"Run `pip install {package}`"):
        import_module(module)


def test_a_command_without_its_library_says_what_to_install(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "docflow.cli.library.listing", raising=False)
    monkeypatch.delitem(sys.modules, "docflow.cli.library.connection", raising=False)
    monkeypatch.setitem(sys.modules, "boto3", None)

    assert main(["ls"]) == 2
    assert "needs boto3, which is not installed" in capsys.readouterr().err
