"""An image's size, its init, and its first two invocations: each time in a new container.

The function talks to moto over the host's network, so this needs Linux.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from docflow.aws.clients import Clients
from docflow.decoding.supervisor import Supervisor
from docflow.local.server import moto_server
from docflow.local.stack import LocalStack
from tests.benchmarks import documents
from tests.container.test_sam_local_invoke import CREDENTIALS
from tests.support.office import word_file

STARTS = 5
TIMED = """
import json, sys, time, types
marks = [float(sys.argv[1])]
sys.path.insert(0, "/var/task")
import awslambdaric.bootstrap, handler
marks.append(time.time())
context = types.SimpleNamespace(
    function_name="", invoked_function_arn="", aws_request_id="", memory_limit_in_mb=3008,
    get_remaining_time_in_millis=lambda: 900_000,
)
for event in json.load(sys.stdin):
    assert handler.handle(event, context)["documents"][0]["status"] == "decoded"
    marks.append(time.time())
print(json.dumps([after - before for before, after in zip(marks, marks[1:])]))
"""


def seconds(stack, image, path, start):
    keys = [f"{start}/{turn}/{path.name}" for turn in ("first", "second")]
    for key in keys:
        stack.upload(path, key, {})
    details = ({"bucket": {"name": stack.input_bucket}, "object": {"key": key}} for key in keys)
    events = [{"source": "aws.s3", "detail": detail} for detail in details]
    variables = stack.environment | CREDENTIALS | {"DOCFLOW_ENDPOINT_URL": stack.endpoint}
    command = ["docker", "run", "--rm", "-i", "--network=host", "--read-only", "--tmpfs=/tmp"]
    command += [f"--env={name}={value}" for name, value in variables.items()]
    command += ["--entrypoint=sh", image, "-c", 'exec python -c "$0" $(date +%s.%N)', TIMED]
    printed = subprocess.check_output(command, input=json.dumps(events), text=True)
    return json.loads(printed.splitlines()[-1])


def main(image):
    size = subprocess.check_output(["docker", "image", "inspect", "--format={{.Size}}", image])
    print(f"{int(size) / 1e6:,.0f} MB\n\n| File | Init s | First invocation s | Second s |")
    with tempfile.TemporaryDirectory() as folder, moto_server() as endpoint:
        stack = LocalStack(endpoint, Clients.local(endpoint), {}, Supervisor(), Path(folder))
        documents.digital_pdf(pdf := Path(folder, "page.pdf"), 1)
        (docx := Path(folder, "page.docx")).write_bytes(word_file("Pets are not allowed."))
        for path in (pdf, docx):
            runs = zip(
                *(seconds(stack, image, path, start) for start in range(STARTS)), strict=True
            )
            print(f"| {path.name} | {' | '.join(f'{median(each):.2f}' for each in runs)} |")


if __name__ == "__main__":
    main(sys.argv[1])
