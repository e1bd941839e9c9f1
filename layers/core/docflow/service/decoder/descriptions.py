"""Describe a revision's pictures with the stack's vision model, within the invocation's time."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from docflow.aws.batches import RetryLater
from docflow.aws.clients import SecretUnreadable, read_secret
from docflow.decoding.describing import Run, describe_pictures, read_first
from docflow.decoding.tasks import Decode, Split
from docflow.inference.bedrock import Converse
from docflow.inference.openai import ChatCompletions
from docflow.inference.vision import Complete, VisionModel
from docflow.library.descriptions import StoredDescriptions
from docflow.model.llm import LlmError, LlmErrorCode, LlmRequest, LlmResponse
from docflow.model.outcome import Outcome
from docflow.service.decoder.settings import StackSettings
from docflow.service.runtime import observability
from docflow.service.runtime.invocation import Invocation

_CONCURRENT_CALLS = 4
_ASKING_SHARE = 0.5
"""The share of the remaining time that the model gets. The rest is for writing and storing."""
_MAX_DELIVERIES = 3
"""The delivery at which a busy or slow model's missing answers become warnings."""


def connect_model(stack: StackSettings) -> VisionModel:
    """Return the stack's vision model. Its key is read at the first call, for each document."""

    @cache
    def client() -> Complete:
        if not stack.vision_model:
            raise LlmError("model-refused", "The stack no longer has a vision model.")
        if not stack.model_url:
            return Converse.connect()
        try:
            key = read_secret(stack.model_key).strip() if stack.model_key else None
        except SecretUnreadable as fault:
            message = f"The secret that ModelKeyArn names cannot be read ({fault.code})."
            code: LlmErrorCode = "model-refused" if fault.is_permanent else "model-busy"
            raise LlmError(code, message) from None
        return ChatCompletions(stack.model_url, key)

    lock = threading.Lock()  # boto3's default session cannot create two clients at once.

    def complete(request: LlmRequest) -> LlmResponse:
        with lock:
            connected = client()
        return connected(request)

    return VisionModel(stack.vision_model or "", complete, _CONCURRENT_CALLS)


@dataclass(frozen=True)
class RevisionDescriber:
    """Gets one revision's descriptions, going on from what earlier deliveries stored."""

    model: VisionModel
    store: StoredDescriptions
    invocation: Invocation

    def add_to(self, task: Decode, run: Run) -> Decode | Outcome | Split:
        """Return the task with its descriptions. Or return the document's error or its ranges."""
        if not isinstance(writing := read_first(task, run), Decode):
            return writing
        descriptions = self.store.get() or self.store.put_if_absent(
            describe_pictures(writing, run, self.model.name, self._ask)
        )
        return writing.replace(descriptions=descriptions)

    def _ask(self, pictures: Sequence[Path]) -> dict[str, str | LlmError]:
        known = self.store.get_partial(each.name for each in pictures)
        new = [each for each in pictures if each.name not in known]
        texts: dict[str, str] = {}
        errors: dict[str, LlmError] = {}
        for reply in self.model.describe(new, self.invocation.seconds_left * _ASKING_SHARE):
            if reply.input_tokens or reply.output_tokens:
                observability.count("InputTokens", reply.input_tokens)
                observability.count("OutputTokens", reply.output_tokens)
            if isinstance(reply.result, LlmError):
                errors[reply.picture.name] = reply.result
            else:
                self.store.put_partial(reply.picture.name, reply.result)
                texts[reply.picture.name] = reply.result
        observability.count("ImagesDescribed", len(texts))
        if errors:
            self._retry_or_report(list(errors.values()), has_advanced=bool(texts))
        return {**known, **texts, **errors}

    def _retry_or_report(self, errors: Sequence[LlmError], has_advanced: bool) -> None:
        """Have the message delivered again if the model was busy, or slow but answering."""
        can_retry = self.invocation.message_id and self.invocation.deliveries < _MAX_DELIVERIES
        if can_retry and any(
            error.is_transient or (error.code == "timeout" and has_advanced) for error in errors
        ):
            raise RetryLater(f"{len(errors)} pictures wait for a busy or slow model")
        observability.count("ImagesUndescribed", len(errors))
        for code, reason in dict.fromkeys((error.code, str(error)) for error in errors):
            observability.logger.warning("A picture got no description", code=code, reason=reason)
