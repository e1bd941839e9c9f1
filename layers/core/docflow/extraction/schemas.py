"""An answer's shape, as the plainest JSON Schema: several models refuse references and titles."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from docflow.model.text import sanitize_text

SALVAGING = "salvaging"
"""In a validation's context: that there will be no further try."""


def _as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else "" if value is None else value


def _or_none(value: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    try:
        return validate(value)
    except ValidationError:
        if info.context and info.context[SALVAGING]:
            return None
        raise


Words = Annotated[
    str,
    BeforeValidator(_as_text),
    AfterValidator(lambda text: " ".join(sanitize_text(text).split())),
]
"""On one line. It may be empty, and what it belongs to is then discarded."""
EXPENDABLE = WrapValidator(_or_none)
"""For an entry of a list. On the last try a bad one becomes None, so that the others are kept."""


def json_schema(shape: type[BaseModel], most_items: int) -> dict[str, Any]:
    """`most_items` steers a server that enforces the schema. A longer answer is still taken."""
    whole = shape.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if reference := node.get("$ref"):
            return plain(whole["$defs"][reference.rpartition("/")[2]])
        own = {key: node[key] for key in node.keys() - {"$defs", "title", "default"}}
        if "items" in own:
            own |= {"items": plain(own["items"]), "maxItems": most_items}
        if "anyOf" in own:
            own["anyOf"] = [plain(choice) for choice in own["anyOf"]]
        if "properties" in own:
            own["properties"] = {name: plain(part) for name, part in own["properties"].items()}
            own["required"] = list(own["properties"])
        return dict(sorted(own.items()))

    return plain(whole)
