"""Very large files through the whole function, with its default memory.

moto runs in a process of its own, and is not counted. Since it slows as a queue deepens, it drops
what is published. Each file gets a new function.
"""

import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.meter import Meter

CASES = {
    "500-page digital PDF": ("a.pdf", ("digital_pdf", 500), 900),
    "5,000-page digital PDF": ("a.pdf", ("digital_pdf", 5000), 900),
    "20-page scan, 120 s deadline": ("a.pdf", ("scan", 20), 120),
    "200-page scan, 120 s deadline": ("a.pdf", ("scan", 200), 120),
    "500,000-row workbook": ("a.xlsx", ("workbook", 500_000), 900),
    "200 MB CSV": ("a.csv", ("csv", 2_900_000), 900),
    "50 MB DOCX": ("a.docx", ("word", 100_000, 42), 900),
}


def function(environment, sources, seconds):
    """One sandbox, which polls until the queues are empty. It imports only what Lambda would."""
    os.environ |= environment
    from docflow.aws.clients import Clients
    from docflow.local.event_sources import LocalContext
    from docflow.service.decoder.app import Decoder

    meter = Meter()
    decoder, invocations = Decoder.from_environment(), 0
    sqs = Clients.connect(environment["DOCFLOW_ENDPOINT_URL"]).sqs
    for source in (replace(source, sqs=sqs) for source in sources):
        while event := source.receive():
            source.acknowledge(event, decoder.handle(event, LocalContext(seconds, 3008)))
            invocations += 1
    return invocations, meter.cpu_seconds(), meter.peak_megabytes()


def measure(name):
    from moto.sqs.models import SQSBackend

    from docflow.aws.clients import Clients
    from docflow.decoding.supervisor import Supervisor
    from docflow.local.server import moto_server
    from docflow.local.stack import LocalStack
    from tests.benchmarks import documents

    send = SQSBackend.send_message_batch
    SQSBackend.send_message_batch = lambda backend, queue, entries: (
        send(backend, queue, entries) if "range" in queue else ([], [])
    )
    file_name, (maker, *amounts), seconds = CASES[name]
    with tempfile.TemporaryDirectory() as folder, moto_server() as endpoint:
        getattr(documents, maker)(path := Path(folder, file_name), *amounts)
        stack = LocalStack(endpoint, Clients.local(endpoint), {}, Supervisor(), Path(folder))
        stack.take(stack.sources["DecoderFunction"][0].url)
        document_id = stack.upload(path, file_name, {})
        environment = stack.environment | {
            "DOCFLOW_ENDPOINT_URL": endpoint,
            "TMPDIR": folder,
            "AWS_ACCESS_KEY_ID": "local",
            "AWS_SECRET_ACCESS_KEY": "local",
            "AWS_DEFAULT_REGION": "us-east-1",
            "POWERTOOLS_METRICS_DISABLED": "true",
            "POWERTOOLS_LOG_LEVEL": "ERROR",
        }
        sources = [replace(source, sqs=None) for source in stack.sources["DecoderFunction"]]
        invocations, cpu, peak = in_a_new_process(function, environment, sources, seconds)
        manifest = stack.manifest(document_id)
        assert manifest.status == "decoded", manifest.error
        characters = sum(child.char_length for child in manifest.published)
        size = path.stat().st_size
    cells = f"{size / 1e6:.1f}", f"{characters / 1e6:.2f}", invocations, f"{cpu:.0f}", f"{peak:.0f}"
    return f"| {name} | {' | '.join(map(str, cells))} |"


def in_a_new_process(call, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(call, *arguments).result()


if __name__ == "__main__":
    print("| File | MB | Million characters out | Invocations | CPU s | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for case in CASES:
        if not sys.argv[1:] or any(word in case for word in sys.argv[1:]):
            print(in_a_new_process(measure, case), flush=True)
