"""A client of any server that offers OpenAI's chat completions with a JSON Schema."""

from typing import Any
from urllib.parse import urlsplit

import urllib3
from pydantic import BaseModel, Field, ValidationError

from docflow.model.llm import MAX_CALL_SECONDS, LlmError, LlmRequest, LlmResponse

_BUSY_STATUSES = (408, 409, 429)
_CHARS_PER_TOKEN = 4


class _ChatMessage(BaseModel):
    """The assistant's message in a completion."""

    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    """One generated message, and the reason why it ended."""

    message: _ChatMessage
    finish_reason: str | None = None


class _Usage(BaseModel):
    """The tokens that a completion used."""

    prompt_tokens: int
    completion_tokens: int


class _Completion(BaseModel):
    """The parts of a chat completion's body that are read."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class ChatCompletions:
    """A language model behind an OpenAI-compatible base URL, such as https://example.com/v1."""

    def __init__(self, url: str, key: str | None = None) -> None:
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._pool = urllib3.PoolManager(retries=False, timeout=MAX_CALL_SECONDS)

    def __call__(self, request: LlmRequest) -> LlmResponse:
        """Send one request and return its response, or raise `LlmError`."""
        completion = self._post(self._build_body(request))
        choice, usage = completion.choices[0], completion.usage
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise LlmError("model-refused", "The model would not answer for this text.")
        text = choice.message.content or ""
        if usage:
            tokens = usage.prompt_tokens, usage.completion_tokens
        else:  # Estimate the usage, so that the token cap still holds.
            prompt_chars = len(request.system_prompt) + sum(map(len, request.turns))
            tokens = prompt_chars // _CHARS_PER_TOKEN, len(text) // _CHARS_PER_TOKEN
        return LlmResponse(text, *tokens, is_cut_off=choice.finish_reason == "length")

    def _build_body(self, request: LlmRequest) -> dict[str, Any]:
        turns = [("system", request.system_prompt), *request.with_roles()]
        schema = {"name": "answer", "schema": request.schema}
        # OpenAI's own newer models refuse `max_tokens` and `temperature`, which other servers take.
        is_openai = (urlsplit(self._url).hostname or "").endswith(("openai.com", "azure.com"))
        return {
            "model": request.model,
            "messages": [{"role": role, "content": text} for role, text in turns],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_completion_tokens" if is_openai else "max_tokens": request.max_tokens,
        } | ({} if is_openai else {"temperature": 0})

    def _post(self, body: dict[str, Any]) -> _Completion:
        try:
            response = self._pool.request("POST", self._url, json=body, headers=self._headers)
        except urllib3.exceptions.HTTPError as error:
            reason = f"The model's server gave no answer ({type(error).__name__})."
            raise LlmError("model-busy", reason) from None
        summary = f"The model's server answered {response.status}"
        if response.status in _BUSY_STATUSES or response.status >= 500:
            raise LlmError("model-busy", f"{summary}.")
        if response.status != 200:
            advice = f"Check its URL and key, and that it has {body['model']}."
            raise LlmError("model-refused", f"{summary}. {advice}")
        try:
            return _Completion.model_validate_json(response.data)
        except ValidationError:
            raise LlmError(
                "model-refused", f"{summary} with no completion. Check its URL."
            ) from None
