"""Store and publish a file with 20 ms added to every AWS call, and price what that takes.

The whole function runs, over HTTP. moto would take longer than the delay, so the calls that there
are many of go to a server that only says yes.
"""

import json
import math
import multiprocessing
import os
import sys
import tempfile
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import urlsplit

from docflow.aws.batches import MAX_CONCURRENT_CALLS
from docflow.aws.clients import Clients
from docflow.decoding.supervisor import Supervisor
from docflow.local.server import LOOPBACK, moto_server, refuse_other_hosts
from docflow.local.stack import LocalStack
from docflow.service.decoder.app import Decoder
from docflow.service.runtime import observability

DELAY = 0.02
GIGABYTES = 3008 / 1024
# Dollars, at list prices in us-east-1.
PRICES = {
    "GB-seconds": 0.0000166667,
    "S3 PUT and LIST": 5e-6,
    "S3 GET and HEAD": 0.4e-6,
    "DynamoDB write units": 0.625e-6,
    "DynamoDB read units": 0.125e-6,
    "SQS requests": 0.4e-6,
    "EventBridge events": 1e-6,
}


class Yes(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def answer(self, body):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))

    def do_PUT(self):
        self.answer(b"")

    def do_POST(self):
        self.answer(b'{"UnprocessedItems": {}}')


def say_yes(port):
    ThreadingHTTPServer.request_queue_size = 2 * MAX_CONCURRENT_CALLS
    server = ThreadingHTTPServer((LOOPBACK, 0), Yes)
    port.send(server.server_port)
    server.serve_forever()


def billed(operation, body):
    """An item is written to the table and to each index that holds it, by the kilobyte."""

    def kilobytes(item):
        values = (json.dumps(next(iter(value.values()))) for value in item.values())
        return math.ceil(sum(map(len, (*item, *values))) / 1024)

    match operation:
        case "PutObject" | "ListObjectsV2":
            return {"S3 PUT and LIST": 1}
        case "GetObject" | "HeadObject":
            return {"S3 GET and HEAD": 1}
        case "PutItem":  # A new status is a delete and a put in that index.
            return {"DynamoDB write units": 4 * kilobytes(json.loads(body)["Item"])}
        case "BatchWriteItem":
            (requests,) = json.loads(body)["RequestItems"].values()
            sizes = (kilobytes(request["PutRequest"]["Item"]) for request in requests)
            return {"DynamoDB write units": 2 * sum(sizes)}
        case "GetItem" | "Query":
            return {"DynamoDB read units": 1}
        case "SendMessageBatch" | "ChangeMessageVisibility":
            return {"SQS requests": math.ceil(len(body) / 2**16)}
        case "PutEvents":
            return {"EventBridge events": 1}
        case "DeleteObjects":
            return {}
    raise ValueError(f"{operation} has no price here")


def invocation(stack, supervisor, port, path, key):
    """Seconds after the file was read, seconds in all, pages, and each call with its body."""
    aws, calls, read = Clients.local(stack.endpoint), [], SimpleNamespace()

    def on_the_way(request, event_name, **_):
        operation, url = event_name.rpartition(".")[2], urlsplit(request.url)
        calls.append((operation, request.body))
        is_child = operation == "PutObject" and not url.path.endswith("manifest.json")
        if is_child or operation in ("BatchWriteItem", "SendMessageBatch"):
            request.url = url._replace(netloc=f"{LOOPBACK}:{port}").geturl()
        time.sleep(DELAY)

    def run(task, limits):
        read.manifest = supervisor.run(task.replace(split_above=None), limits)
        read.at = time.perf_counter()
        return read.manifest

    for client in vars(aws).values():
        client.meta.events.register("before-send", on_the_way)
    decoder = Decoder(stack.settings, aws, SimpleNamespace(run=run), Path(tempfile.gettempdir()))
    stack.upload(path, key, {})
    event, started = stack.sources["DecoderFunction"][0].receive(), time.perf_counter()
    answer, ended = decoder.handle(event, stack.context()), time.perf_counter()
    assert (answer, read.manifest.status) == ({"batchItemFailures": []}, "decoded")
    stack.sources["DecoderFunction"][0].acknowledge(event, answer)
    pages = sum(child.document_type == "page" for child in read.manifest.children)
    return ended - read.at, ended - started, pages, calls


def main(path):
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=say_yes, args=(theirs,), daemon=True).start()
    port, supervisor = ours.recv(), Supervisor()
    with moto_server() as endpoint:
        stack = LocalStack(endpoint, Clients.local(endpoint), {}, supervisor, Path())
        stack.take(stack.sources["DecoderFunction"][0].url)
        with (
            patch("docflow.aws.batches.MAX_CONCURRENT_CALLS", 1),
            patch("docflow.library.early_upload.PAGES_AT_ONCE", 10**9),
        ):
            singly, *_ = invocation(stack, supervisor, port, path, f"singly/{path.name}")
        with patch("docflow.library.early_upload.PAGES_AT_ONCE", 10**9):
            afterwards, *_ = invocation(stack, supervisor, port, path, f"afterwards/{path.name}")
        storing, whole, pages, calls = invocation(stack, supervisor, port, path, path.name)
    print(f"{pages} pages, {len(calls)} calls:", dict(Counter(name for name, _ in calls)))
    print(f"Once the file is read, one call at a time takes {singly:.2f} s.")
    for how, seconds in (("Concurrent calls take", afterwards), ("With early uploads,", storing)):
        print(f"{how} {seconds:.2f} s: {singly / seconds:.1f} times faster.")
    print(f"The whole invocation took {whole:.2f} s.\n")
    used = sum(
        (Counter(billed(*call)) for call in calls), Counter({"GB-seconds": whole * GIGABYTES})
    )
    share = 1000 / max(pages, 1)
    print("| For 1,000 pages | Amount | Dollars |\n|---|--:|--:|")
    for name, price in PRICES.items():
        print(f"| {name} | {used[name] * share:,.0f} | {used[name] * share * price:.5f} |")
    print(f"| All | | {sum(used[name] * share * price for name, price in PRICES.items()):.5f} |")


if __name__ == "__main__":
    refuse_other_hosts()
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    observability.logger.setLevel("ERROR")
    main(Path(sys.argv[1]))
