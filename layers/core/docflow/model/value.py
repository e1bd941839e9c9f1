"""The base of the values that the worker process uses.

Importing pydantic would double the time that a worker takes to start. So these are plain
dataclasses, which import it when one is first validated or serialised. A worker does neither.
"""

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, dataclass_transform

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, TypeAdapter
    from pydantic_core import CoreSchema

_adapters: dict[object, "TypeAdapter[Any]"] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True)
@dataclasses.dataclass(frozen=True)
class Value:
    """A frozen dataclass with a pydantic model's methods. Its constructor does not validate."""

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @classmethod
    def model_validate(cls, values: object) -> Self:
        validated: Self = adapter(cls).validate_python(values)
        return validated

    @classmethod
    def model_validate_json(cls, text: str | bytes) -> Self:
        validated: Self = adapter(cls).validate_json(text)
        return validated

    def model_dump(self, **settings: Any) -> dict[str, Any]:
        return dict(adapter(type(self)).dump_python(self, **settings))

    def model_dump_json(self, **settings: Any) -> str:
        return adapter(type(self)).dump_json(self, **settings).decode()


class Sparse:
    """A mixin for a value or a model whose JSON leaves out the fields that are None."""

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type, handler: "GetCoreSchemaHandler"
    ) -> "CoreSchema":
        from pydantic import WrapSerializer

        return WrapSerializer(_without_nulls).__get_pydantic_core_schema__(source, handler)


@dataclasses.dataclass(frozen=True)
class Checked:
    """In `Annotated`, a function that checks or normalises a string before it is validated."""

    function: Callable[[str], str]

    def __get_pydantic_core_schema__(
        self, source: type, handler: "GetCoreSchemaHandler"
    ) -> "CoreSchema":
        from pydantic import BeforeValidator

        validator = BeforeValidator(lambda value: self.function(str(value)))
        return validator.__get_pydantic_core_schema__(source, handler)


def adapter(kind: Any) -> "TypeAdapter[Any]":
    """Return pydantic's validator and serialiser for a type, which is built once."""
    if kind not in _adapters:
        from pydantic import TypeAdapter

        _adapters[kind] = TypeAdapter(kind)
    return _adapters[kind]


def _without_nulls(value: object, serialize: Callable[[object], dict[str, Any]]) -> Any:
    return {name: field for name, field in serialize(value).items() if field is not None}
