"""`describe-images` in a stack."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from docflow.aws.clients import SecretUnreadable
from docflow.inference import vision
from docflow.model.llm import LlmError
from docflow.service.decoder import descriptions
from docflow.service.runtime import observability
from tests.support.deployment import Killed
from tests.support.illustrated import drawn, page, png, said
from tests.support.models import measure
from tests.support.printing import pdf, together, typed

BUSY = LlmError("model-busy", "Busy.")
TWO = page(png(100), png(200))


@pytest.fixture
def stack(deploy, monkeypatch):
    monkeypatch.setattr(vision, "_RETRY_SECONDS", ())
    return deploy(DescribeImages="true", MaxDescribedImages=3)


def test_the_text_is_published_the_tokens_counted_and_all_goes_with_the_document(
    stack, monkeypatch
):
    counts = []
    monkeypatch.setattr(observability, "count", lambda *pair: counts.append(pair))

    manifest = stack.decode("a.html", TWO)

    assert [event["text"] for event in stack.text_events()] == [f"{said(100)}\n\n{said(200)}"]
    assert [n for name, n in counts if name.endswith("Tokens")] == [70, 30, 70, 30]
    assert [key for key in stack.objects.keys("") if "descr" in key] == [
        f"doc/{manifest.id}/1/descriptions.json"
    ]
    stack.delete("a.html")
    stack.run_until_idle()
    assert list(stack.objects.keys("")) == []


@pytest.mark.parametrize(("vision_model", "status"), [("", "rejected"), ("auto", "decoded")])
def test_an_upload_may_ask_only_a_stack_that_has_a_vision_model(deploy, vision_model, status):
    stack = deploy(VisionModel=vision_model)

    asking = stack.decode("a.html", TWO, describe_images="true")
    stack.decode("b.html", TWO)

    assert asking.status == status
    assert len(stack.vision.requests) == (0 if asking.error else 2)
    assert not asking.error or "VisionModel=auto" in asking.error.message


@pytest.mark.usefixtures("two_pages_a_range")
def test_page_ranges_share_the_limit_and_the_answers(stack):
    widths = (100, 200, 100, 300, 400)
    pages = (
        together(typed(f"This is sheet {c}."), drawn(w))
        for c, w in zip("ABCDE", widths, strict=True)
    )

    manifest = stack.decode("a.pdf", pdf(*pages))

    assert sum(type(task).__name__ == "ReadRange" for task in stack.function.tasks) >= 3
    found = [each for each in stack.text(manifest.id).split("\n\n") if each.startswith("[")]
    assert found == list(map(said, widths[:4]))
    assert ([w.code for w in manifest.warnings], len(stack.vision.requests)) == (
        ["too-many-images"],
        3,
    )


def test_a_busy_model_is_asked_at_the_next_delivery_for_what_is_missing(stack):
    stack.vision.script = [measure, BUSY]

    manifest = stack.decode("a.html", TWO)

    assert (stack.text(manifest.id), manifest.warnings) == (f"{said(100)}\n\n{said(200)}", ())
    assert len(stack.vision.requests) == 3


@pytest.mark.parametrize(("fault", "calls"), [(BUSY, 3), (LlmError("model-refused", "No."), 1)])
def test_a_model_that_never_answers_is_a_warning_on_the_pictures_page(stack, fault, calls):
    stack.vision.script = [fault] * 9

    manifest = stack.decode("a.pdf", pdf(typed("One."), together(typed("Two."), drawn(100))))

    assert [(w.code, w.page_number) for w in manifest.warnings] == [("image-undescribed", 2)]
    assert (stack.text(manifest.id), len(stack.vision.requests)) == ("One.\n\nTwo.", calls)


def test_a_model_that_outlasts_the_invocation_is_a_warning(stack, monkeypatch):
    monkeypatch.setattr(descriptions, "_ASKING_SHARE", 0)

    manifest = stack.decode("a.html", page("<p>One.</p>", png(100)))

    assert (stack.text(manifest.id), "too slow" in manifest.warnings[0].message) == ("One.", True)


def test_after_a_kill_the_text_is_what_was_first_stored_whatever_the_model_says_then(stack):
    def die_at_the_text(call, proceed):
        answer = proceed(call.request)
        if str(call.request.get("Key")).endswith("section-0001.txt"):
            raise Killed
        return answer

    stack.vision.script = ["A lock.", ""]
    stack.function.around = die_at_the_text

    manifest = stack.decode("a.html", TWO)

    assert stack.text(manifest.id) == "[Image described by a model: A lock.]"
    assert len(stack.vision.requests) == 2


def test_of_two_workers_on_one_revision_both_write_the_first_descriptions_stored(stack):
    document_id = stack.put("a.html", page(png(100)))
    other = stack.another_function()

    def overtaken(request):
        other.invoke(event)
        return "A late answer."

    stack.vision.script = [overtaken, "A lock."]
    stack.function.invoke(event := stack.uploads.receive())

    assert stack.text(document_id) == "[Image described by a model: A lock.]"
    assert not [key for key in stack.objects.keys("") if "/work/" in key]


def test_a_stacks_own_server_gets_the_key_and_the_picture(stack, monkeypatch, tmp_path):
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.append((self.headers["Authorization"], body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": "Hi"}}]}).encode())

    def unreadable(arn):
        raise SecretUnreadable("AccessDeniedException", is_permanent=True)

    (file := tmp_path / "picture").write_bytes(b"JPEG")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        settings = stack.settings.stack.replace(vision_model="eye", model_url=url, model_key="arn")
        results = []
        for read in (lambda arn: "key\n", unreadable):
            monkeypatch.setattr(descriptions, "read_secret", read)
            results += [r.result for r in descriptions.connect_model(settings).describe([file], 60)]

    assert (results[0], "ModelKeyArn" in str(results[1])) == ("Hi", True)
    url = f"data:image/jpeg;base64,{base64.b64encode(b'JPEG').decode()}"
    content = [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "text", "text": vision.PROMPT},
    ]
    messages = [{"role": "user", "content": content}]
    body = {"model": "eye", "messages": messages, "max_tokens": 400, "temperature": 0}
    assert seen == [("Bearer key", body)]
