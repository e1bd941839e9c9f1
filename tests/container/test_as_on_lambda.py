"""The image with a read-only root, an unknown user, no /dev/shm, no network and 3,008 MB."""

import json
import re
import shutil
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import docflow
from docflow.aws.clients import Clients
from docflow.decoding.supervisor import Supervisor
from docflow.local.access import container_variables, new_credentials
from docflow.local.server import moto_server
from docflow.local.stack import LocalStack
from docflow.local.template import Template
from tests.container.conftest import LACKING, OVERRIDES, metadata_for
from tests.container.scans import AMOUNTS, faded_receipt
from tests.container.test_sam_local_invoke import CREDENTIALS
from tests.support.serving import ROOT

INVOKE = """
import socket, sys, time, urllib.request
for _ in range(100):
    if socket.socket().connect_ex(("127.0.0.1", 8080)) == 0:
        break
    time.sleep(0.1)
url = "http://127.0.0.1:8080/2015-03-31/functions/function/invocations"
print(urllib.request.urlopen(url, sys.stdin.buffer.read()).read().decode())
"""
CHUNK = """
import json, sys, types
sys.path[:0] = "/chunker", "/layer"
from handler import handle
context = types.SimpleNamespace(
    function_name="", invoked_function_arn="", aws_request_id="", memory_limit_in_mb=1769,
    get_remaining_time_in_millis=lambda: 900_000,
)
print(json.dumps(handle(json.load(sys.stdin), context)))
"""


def docker(*arguments, **how):
    return subprocess.check_output(["docker", *arguments], text=True, **how).strip()


@pytest.fixture(scope="module")
def confined(image, built_template, tmp_path_factory):
    name = f"docflow-test-{uuid.uuid4().hex[:8]}"
    emulator = next(Path(shutil.which("sam")).parents[1].rglob("aws-lambda-rie-x86_64"))
    emulator = shutil.copy(emulator, tmp_path_factory.mktemp("emulator"))
    Path(emulator).chmod(0o755)
    with ExitStack() as cleanup:
        bridge = "br-" + docker("network", "create", "--internal", name)[:12]
        cleanup.callback(docker, "network", "rm", name)
        if bridge not in psutil.net_if_addrs():
            pytest.skip("Only on Linux can a closed network reach a server on this machine")
        endpoint = cleanup.enter_context(moto_server())
        address, keys = psutil.net_if_addrs()[bridge][0].address, new_credentials()
        inside = cleanup.enter_context(moto_server(0, address, keys))
        stack = LocalStack(
            endpoint, Clients.local(endpoint), {"Chunker": "true"}, Supervisor(), Path()
        )
        variables = stack.environment | CREDENTIALS | container_variables(inside, keys)
        variables |= {"AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "3008"}
        config = json.loads(docker("image", "inspect", image))[0]["Config"]
        docker(
            *("run", "--detach", "--name", name, "--network", name, "--cap-drop", "ALL"),
            *("--read-only", "--tmpfs", "/tmp", "--user", "4242:4242", "--ipc", "none"),
            *("--memory", "3008m", "--memory-swap", "3008m"),
            *(f"--env={key}={value}" for key, value in variables.items()),
            *("--volume", f"{built_template.parent}/CoreLayer/python:/layer:ro"),
            *("--volume", f"{ROOT}/functions/chunker:/chunker:ro"),
            *("--volume", f"{ROOT}/functions/extractor:/extractor:ro"),
            *("--volume", f"{built_template.parent}/Stages/IndexerFunction:/indexer:ro"),
            *("--volume", f"{emulator}:/emulator:ro", "--entrypoint", "/emulator"),
            *(image, *config["Entrypoint"], *config["Cmd"]),
        )
        cleanup.callback(docker, "rm", "--force", name)
        yield stack, name


def decode_uploads(stack, container):
    uploads = stack.sources["DecoderFunction"][0]
    while event := uploads.receive():
        answer = docker("exec", "-i", container, "python", "-c", INVOKE, input=json.dumps(event))
        assert json.loads(answer) == {"batchItemFailures": []}
        uploads.acknowledge(event, json.loads(answer))


def test_the_container_is_confined(confined):
    def shell(script):
        return docker("exec", confined[1], "sh", "-c", script)

    assert shell("getent passwd $(id -u) || echo unknown") == "unknown"
    assert shell("touch /var/tmp/x 2>&- || echo read-only") == "read-only"
    assert shell("touch /dev/shm/x 2>&- || echo absent") == "absent"
    (details,) = json.loads(docker("container", "inspect", confined[1]))
    assert details["HostConfig"]["Memory"] == 3008 * 2**20
    (network,) = details["NetworkSettings"]["Networks"]
    assert docker("network", "inspect", "--format", "{{.Internal}}", network) == "true"


def test_every_kind_of_file_decodes_and_leaves_nothing_behind(confined, documents, check):
    stack, container = confined
    for name, (data, _, _) in documents.items():
        stack.aws.s3.put_object(
            Bucket=stack.input_bucket, Key=name, Body=data, Metadata=metadata_for(name)
        )
    decode_uploads(stack, container)

    records = {r.file_name: r for r in stack.records.in_collection("default", "default")}
    for name in documents:
        check(name, stack.manifest(records[name].id), stack.objects.read)
    left = docker("exec", container, "find", "/tmp", "-type", "f").splitlines()
    caches = ("/tmp/numba/", "/tmp/matplotlib/")  # Compiled code and a list of fonts.
    assert [path for path in left if not path.startswith(caches)] == []
    logs = docker("logs", container, stderr=subprocess.STDOUT)
    assert records["report.pdf"].id in logs
    assert '"DocumentsDecoded"' in logs
    assert "Pets" not in logs


def test_every_kind_of_file_decodes_as_markdown(confined, documents, check):
    stack, container = confined
    for name, (data, _, _) in documents.items():
        metadata = metadata_for(name) | {"text-format": "markdown", "collection": "markdown"}
        stack.aws.s3.put_object(
            Bucket=stack.input_bucket, Key=f"markdown/{name}", Body=data, Metadata=metadata
        )
    decode_uploads(stack, container)

    records = stack.records.in_collection("default", "markdown")
    manifests = {record.file_name: stack.manifest(record.id) for record in records}
    for name in documents:
        check(name, manifests[name], stack.objects.read)
    assert {c.kind for each in manifests.values() for c in each.published} == {"text/markdown"}
    first = stack.objects.read(manifests["report.pdf"].published[0].key).decode()
    assert first.startswith("# Orchard report")
    assert "| Apples | 42 | 48 |" in first


def labels_beside_their_amounts(text):
    rows = (re.sub(r"<.*?>", " ", row).lower().split() for row in re.split(r"\n|</tr>", text))
    found = {" ".join(row) for row in rows}
    return [label for label, amount in AMOUNTS.items() if f"{label} {amount}".lower() in found]


@pytest.mark.skipif(
    "Tesseract" in LACKING or OVERRIDES.get("OcrModels") == "skip", reason="It has no PP-OCR"
)
def test_a_receipt_too_faded_for_tesseract_has_each_amount_beside_its_label(confined, tmp_path):
    stack, container = confined
    receipt = faded_receipt()
    without_weights = docflow.decode(receipt, name="receipt.jpg", ocr_models=str(tmp_path))
    assert labels_beside_their_amounts(without_weights.text) != list(AMOUNTS)
    stack.aws.s3.put_object(
        Bucket=stack.input_bucket, Key="receipt.jpg", Body=receipt, Metadata={"collection": "shop"}
    )

    decode_uploads(stack, container)

    (record,) = stack.records.in_collection("default", "shop")
    manifest = stack.manifest(record.id)
    text = stack.objects.read(manifest.published[0].key).decode()
    assert labels_beside_their_amounts(text) == list(AMOUNTS)
    elements = map(json.loads, stack.objects.read(manifest.elements_key).splitlines())
    assert {each.get("origin") for each in elements if each["char_length"]} == {"ocr"}


def test_the_chunker_runs_on_python_3_13_with_nothing_but_the_built_layer(confined):
    stack, container = confined
    stack.aws.s3.put_object(
        Bucket=stack.input_bucket, Key="a.txt", Body=b"Chunked.", Metadata={"flow": "chunk"}
    )
    decode_uploads(stack, container)
    queue = stack.template.reference("ChunkQueue")

    docker(
        *("exec", "-i", f"--env=DOCFLOW_CHUNK_QUEUE={queue}", container),
        *("/usr/bin/python3.13", "-I", "-S", "-c", CHUNK),
        input=json.dumps(stack.sources["ChunkerFunction"][0].receive()),
    )

    assert [event["chunk"] for event in stack.take(queue)] == ["Chunked."]


@pytest.mark.parametrize("stage", ["extractor", "indexer"])
def test_a_later_stage_starts_with_nothing_but_what_sam_built(confined, stage):
    function = Template("http://127.0.0.1", {"Extraction": "true"}).resources(
        "AWS::Serverless::Function"
    )[f"{stage.title()}Function"]
    variables = function["Environment"]["Variables"]
    script = f"import sys; sys.path[:0] = '/{stage}', '/layer'; import handler; "
    script += "import docflow.stores.qdrant as q; q.QdrantStore('a', 4); " * (stage == "indexer")

    printed = docker(
        *("exec", *(f"--env={name}={value}" for name, value in variables.items()), confined[1]),
        *(
            "/usr/bin/python3.13",
            "-I",
            "-S",
            "-c",
            f"{script}print(type(handler.{stage}).__name__)",
        ),
    )

    assert printed == stage.title()
