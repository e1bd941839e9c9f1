"""The `rows` pattern: extract records that fit the user's row schema."""

from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, create_model

from docflow.extraction.context import ExtractionContext
from docflow.extraction.schemas import DROP_IF_INVALID, OneLine
from docflow.model.extraction_schemas import FieldType, RowSchema
from docflow.model.knowledge import Findings

_FIELD_TYPES: dict[FieldType, Any] = {
    "string": OneLine,
    "integer": int,
    "float": FiniteFloat,
    "boolean": bool,
    "date": date,
}


def extract(context: ExtractionContext) -> Findings:
    """Extract the chunk's rows, and discard those that are empty or lack a required field."""
    schema = context.flow.row_schema
    assert schema
    answers = dict(context.ask(_build_prompt(schema), _build_answer_type(schema)))["rows"]
    rows = [
        {
            name: None if v == "" else v
            for name, v in row.model_dump(mode="json", by_alias=True).items()
        }
        for row in filter(None, answers)
    ]
    required = [field.name for field in schema.fields if field.required]
    complete = [
        row
        for row in rows
        if set(row.values()) != {None} and all(row[name] is not None for name in required)
    ]
    return Findings(rows=tuple(complete), discarded=len(answers) - len(complete))


def _build_prompt(schema: RowSchema) -> str:
    fields = (f"- {field.name} ({field.type}): {field.description}" for field in schema.fields)
    return "\n".join(
        [
            f"Fill a table named {schema.name} from the text. {schema.description}",
            "Give one entry in `rows` for each that the text has, and none if it has none.",
            "Its fields, which are null where the text does not say, and YYYY-MM-DD for a date:",
            *fields,
        ]
    )


def _build_answer_type(schema: RowSchema) -> type[BaseModel]:
    """Build the Pydantic model of an answer.

    Even a required field may be null in it. Otherwise the language model would have to make up a
    value.
    """
    fields: dict[str, Any] = {
        f"field_{index}": (_FIELD_TYPES[field.type] | None, Field(None, alias=field.name))
        for index, field in enumerate(schema.fields)
    }
    row: Any = create_model("Row", __config__=ConfigDict(extra="forbid"), **fields)
    return create_model("Rows", rows=(list[Annotated[row, DROP_IF_INVALID]], ...))
