"""Any server that speaks OpenAI's chat completions, and can hold a model to a JSON Schema."""

from typing import Any
from urllib.parse import urlsplit

import urllib3
from pydantic import BaseModel, Field, ValidationError

from docflow.model.llm import MAX_CALL_SECONDS, LlmError, LlmRequest, LlmResponse

_BUSY = (408, 409, 429)
_CHARACTERS_IN_A_TOKEN = 4


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int
    completion_tokens: int


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class ChatCompletions:
    def __init__(self, url: str, key: str | None = None) -> None:
        """`url` is the base, such as https://example.com/v1."""
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._pool = urllib3.PoolManager(retries=False, timeout=MAX_CALL_SECONDS)

    def __call__(self, question: LlmRequest) -> LlmResponse:
        completion = self._completion(self._request(question))
        choice, usage = completion.choices[0], completion.usage
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise LlmError("model-refused", "The model would not answer for this text.")
        text = choice.message.content or ""
        if usage:
            tokens = usage.prompt_tokens, usage.completion_tokens
        else:  # The cap must hold all the same.
            asked = len(question.task) + sum(map(len, question.turns))
            tokens = asked // _CHARACTERS_IN_A_TOKEN, len(text) // _CHARACTERS_IN_A_TOKEN
        return LlmResponse(text, *tokens, is_cut_off=choice.finish_reason == "length")

    def _request(self, question: LlmRequest) -> dict[str, Any]:
        turns = [("system", question.task), *question.by_role()]
        schema = {"name": "answer", "schema": question.schema}
        # OpenAI's own newer models refuse the two settings that every other server knows.
        is_openai = (urlsplit(self._url).hostname or "").endswith(("openai.com", "azure.com"))
        return {
            "model": question.model,
            "messages": [{"role": role, "content": text} for role, text in turns],
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_completion_tokens" if is_openai else "max_tokens": question.max_tokens,
        } | ({} if is_openai else {"temperature": 0})

    def _completion(self, request: dict[str, Any]) -> _Completion:
        try:
            answer = self._pool.request("POST", self._url, json=request, headers=self._headers)
        except urllib3.exceptions.HTTPError as error:
            reason = f"The model's server gave no answer ({type(error).__name__})."
            raise LlmError("model-busy", reason) from None
        said = f"The model's server answered {answer.status}"
        if answer.status in _BUSY or answer.status >= 500:
            raise LlmError("model-busy", f"{said}.")
        if answer.status != 200:
            advice = f"Check its URL and key, and that it has {request['model']}."
            raise LlmError("model-refused", f"{said}. {advice}")
        try:
            return _Completion.model_validate_json(answer.data)
        except ValidationError:
            raise LlmError("model-refused", f"{said} with no completion. Check its URL.") from None
