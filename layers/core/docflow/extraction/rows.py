"""Records that fit the user's schema."""

from datetime import date
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, create_model

from docflow.extraction.context import ExtractionContext
from docflow.extraction.schemas import EXPENDABLE, Words
from docflow.model.extraction_schemas import FieldType, RowSchema
from docflow.model.knowledge import Findings

_TYPES: dict[FieldType, Any] = {
    "string": Words,
    "integer": int,
    "float": FiniteFloat,
    "boolean": bool,
    "date": date,
}


def extract(task: ExtractionContext) -> Findings:
    schema = task.flow.row_schema
    assert schema
    given = dict(task.ask(_task(schema), _shape(schema)))["rows"]
    rows = [
        {
            name: None if v == "" else v
            for name, v in row.model_dump(mode="json", by_alias=True).items()
        }
        for row in filter(None, given)
    ]
    required = [field.name for field in schema.fields if field.required]
    whole = [
        row
        for row in rows
        if set(row.values()) != {None} and all(row[name] is not None for name in required)
    ]
    return Findings(rows=tuple(whole), discarded=len(given) - len(whole))


def _task(schema: RowSchema) -> str:
    fields = (f"- {field.name} ({field.type}): {field.description}" for field in schema.fields)
    return "\n".join(
        [
            f"Fill a table named {schema.name} from the text. {schema.description}",
            "Give one entry in `rows` for each that the text has, and none if it has none.",
            "Its fields, which are null where the text does not say, and YYYY-MM-DD for a date:",
            *fields,
        ]
    )


def _shape(schema: RowSchema) -> type[BaseModel]:
    """Even a required field may be null here. Otherwise a model would have to make one up."""
    fields: dict[str, Any] = {
        f"field_{index}": (_TYPES[field.type] | None, Field(None, alias=field.name))
        for index, field in enumerate(schema.fields)
    }
    row: Any = create_model("Row", __config__=ConfigDict(extra="forbid"), **fields)
    return create_model("Rows", rows=(list[Annotated[row, EXPENDABLE]], ...))
