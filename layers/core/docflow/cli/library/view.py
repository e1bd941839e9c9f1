"""`docflow view`, which writes an HTML page for a local file or a document in the library."""

import argparse
import tempfile
from contextlib import closing
from pathlib import Path

from docflow.chunking.folder import read_chunk_list
from docflow.cli import display
from docflow.cli.arguments import UsageError, read_configuration, read_decoder
from docflow.cli.library.connection import with_client
from docflow.client.client import Client
from docflow.client.lookup import is_child_id
from docflow.decoding.supervisor import Supervisor
from docflow.model.manifest import Manifest
from docflow.model.options import Options, Settings
from docflow.viewing.page import write_view


def view(args: argparse.Namespace) -> int:
    if args.stack or args.endpoint or not (file := Path(args.name)).is_file():
        try:
            return _view_stored_document(args)
        except UsageError as error:
            is_meant_for_a_stack = args.stack or args.endpoint or is_child_id(args.name)
            raise UsageError(
                error if is_meant_for_a_stack else f"{args.name} is not a file. {error}"
            ) from None
    with tempfile.TemporaryDirectory(prefix="docflow-") as folder:
        decoder = read_decoder(args, Path(folder))
        with display.progress() as progress, closing(Supervisor()) as supervisor:
            progress.add_task("Decoding", total=None)
            document = decoder.decode(file, supervisor)
        return _write(args, document, Path(folder), file)


@with_client
def _view_stored_document(client: Client, args: argparse.Namespace) -> int:
    if Options.select_own(vars(args)):
        raise UsageError("Options are for a file. `docflow reprocess` changes a document's.")
    name = client.document_of(args.name).id if is_child_id(args.name) else args.name
    with tempfile.TemporaryDirectory(prefix="docflow-") as folder:
        with display.progress() as progress:
            progress.add_task("Downloading", total=None)
            saved = client.download(name, folder) / "manifest.json"
            has_source = client.download_source(name, source := Path(folder, "source"))
        manifest = Manifest.model_validate_json(saved.read_bytes())
        return _write(args, manifest, Path(folder), source if has_source else None)


def _write(args: argparse.Namespace, manifest: Manifest, root: Path, source: Path | None) -> int:
    out = args.out or Path("out", f"{manifest.file_name[:60]}.html")
    if source and out.exists() and out.samefile(source):
        raise UsageError(f"{out} is the document itself. Give another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    pages = sum(child.document_type == "page" for child in manifest.children)
    password = read_configuration(Settings, args).password
    with display.progress() as progress:
        task, chunks = progress.add_task("Drawing", total=pages), read_chunk_list(manifest, root)
        write_view(manifest, root, chunks, source, out, lambda: progress.advance(task), password)
    url = out.resolve().as_uri() + f"#{args.name}" * is_child_id(args.name)
    if args.json:
        display.print_json(
            {"id": manifest.id, "status": manifest.status, "file": str(out), "url": url}
        )
    else:
        display.show_outcome(manifest.file_name, manifest, url)
    return int(manifest.error is not None)
