"""What a user asks to have extracted: an ontology's terms, or a schema's rows."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from docflow.model.manifest import FrozenModel

FieldType = Literal["string", "integer", "float", "boolean", "date"]

_TYPE_SPELLINGS = {
    **dict.fromkeys(("str", "text"), "string"),
    **dict.fromkeys(("int", "long"), "integer"),
    **dict.fromkeys(("double", "number"), "float"),
    "bool": "boolean",
}


def name_key(name: str) -> str:
    """A model may write `works for` or `WorksFor`."""
    return "".join(filter(str.isalnum, name.casefold()))


class Term(FrozenModel):
    iri: str
    name: str
    """What the model calls it. No other term of its kind has that name."""
    about: str = ""


class Class(Term):
    ancestors: tuple[str, ...] = ()


class Property(Term):
    takes: Literal["entity", "value", "either"]
    domain: tuple[str, ...] = ()
    range: tuple[str, ...] = ()
    """Here and for the domain, any one of these classes will do."""


class Ontology(FrozenModel):
    iri: str
    classes: tuple[Class, ...]
    properties: tuple[Property, ...]


def _type_name(written: object) -> str:
    name = str(written).strip().lower()
    return _TYPE_SPELLINGS.get(name, name)


_Description = Annotated[str, BeforeValidator(lambda written: written or "")]


class RowField(FrozenModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1)
    type: Annotated[FieldType, BeforeValidator(_type_name)] = "string"
    description: _Description = ""
    required: bool = False
    indexed: bool = False
    """Its values are embedded, so that a search finds their rows."""


class RowSchema(FrozenModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(min_length=1)
    description: _Description = ""
    fields: tuple[RowField, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        if len({field.name for field in self.fields}) < len(self.fields):
            raise ValueError("two fields have the same name")
        return self
