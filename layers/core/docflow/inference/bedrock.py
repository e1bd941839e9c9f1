"""Amazon Bedrock: any model through Converse, and Titan's embeddings."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError, ConnectionError, HTTPClientError

from docflow.aws.clients import CONFIG, error_code
from docflow.model.llm import MAX_CALL_SECONDS, Embeddings, LlmError, LlmRequest, LlmResponse

if TYPE_CHECKING:
    from mypy_boto3_bedrock_runtime import BedrockRuntimeClient

_TOOL = "answer"
_REFUSALS = ("AccessDeniedException", "ResourceNotFoundException")
_CUT_OFF = ("max_tokens", "model_context_window_exceeded")
_FILTERED = ("guardrail_intervened", "content_filtered")
_TEXTS_AT_ONCE = 8


@dataclass(frozen=True)
class Converse:
    """Models keep to a schema best when it is that of a tool which they must call."""

    bedrock: "BedrockRuntimeClient"

    @classmethod
    def connect(cls) -> Self:
        """`extraction.asking` does the retrying."""
        once = Config(read_timeout=MAX_CALL_SECONDS, retries={"total_max_attempts": 1})
        return cls(boto3.client("bedrock-runtime", config=CONFIG.merge(once)))

    def __call__(self, question: LlmRequest) -> LlmResponse:
        try:
            answer = self.bedrock.converse(**_request(question))
        except ClientError as error:
            raise _fault(error_code(error), question.model, str(error)) from None
        except (ConnectionError, HTTPClientError) as error:
            raise _fault(type(error).__name__, question.model) from None
        if answer["stopReason"] in _FILTERED:
            raise LlmError("model-refused", f"Bedrock stopped with {answer['stopReason']}.")
        blocks, usage = answer["output"]["message"]["content"], answer["usage"]
        calls = [json.dumps(block["toolUse"]["input"]) for block in blocks if "toolUse" in block]
        text = calls[0] if calls else "".join(block.get("text", "") for block in blocks)
        is_cut_off = answer["stopReason"] in _CUT_OFF
        return LlmResponse(text, usage["inputTokens"], usage["outputTokens"], is_cut_off)


def _request(question: LlmRequest) -> dict[str, Any]:
    tool = {
        "name": _TOOL,
        "description": "Give the answer.",
        "inputSchema": {"json": question.schema},
    }
    return {
        "modelId": question.model,
        "system": [{"text": question.task}],
        "messages": [{"role": r, "content": [{"text": text}]} for r, text in question.by_role()],
        "inferenceConfig": {"maxTokens": question.max_tokens, "temperature": 0},
        "toolConfig": {"tools": [{"toolSpec": tool}], "toolChoice": {"any": {}}},
    }


def _fault(code: str, model: str, said: str = "") -> LlmError:
    if code == "ModelErrorException":  # Such as a tool call that the model left unfinished.
        return LlmError("answer-malformed", f"Bedrock answered {code}.")
    if code in _REFUSALS:
        return LlmError("model-refused", said)
    if code == "ValidationException":  # Its message may quote the request.
        advice = f"Check that {model} takes a forced tool call, and needs no inference profile."
        return LlmError("model-refused", f"Bedrock answered {code}. {advice}")
    return LlmError("model-busy", f"Bedrock gave {code}.")


@dataclass(frozen=True)
class Titan:
    bedrock: "BedrockRuntimeClient"
    dimensions = 1024
    max_chars = 4000
    """It takes 8,192 tokens, and in some scripts a character is two."""

    @classmethod
    def connect(cls) -> Self:
        return cls(boto3.client("bedrock-runtime", config=CONFIG))

    def __call__(self, texts: Sequence[str]) -> Embeddings:
        with ThreadPoolExecutor(_TEXTS_AT_ONCE) as pool:
            answers = list(pool.map(self._one, texts))
        tokens = sum(answer["inputTextTokenCount"] for answer in answers)
        return Embeddings([answer["embedding"] for answer in answers], tokens)

    def _one(self, text: str) -> Any:
        body = json.dumps({"inputText": text, "dimensions": self.dimensions, "normalize": True})
        answer = self.bedrock.invoke_model(
            modelId="amazon.titan-embed-text-v2:0", contentType="application/json", body=body
        )
        return json.load(answer["body"])
