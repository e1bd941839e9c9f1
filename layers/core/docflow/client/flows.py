"""Define a flow from another flow and the user's files, and refuse one that could not run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from docflow.client import owl
from docflow.client.stack import LibraryError, Stack, translate_rejections
from docflow.model.extraction_schemas import RowSchema
from docflow.model.flows import BUILTIN_FLOWS
from docflow.model.options import Options


def define(stack: Stack, name: str, like: str | None, parameters: Mapping[str, Any]) -> str:
    """Validate and store a flow, and return its normalized name.

    `parameters` override those of the flow named `like`, or else of this name's present definition.
    """
    given = {key: value for key, value in parameters.items() if value is not None}
    with translate_rejections():
        if (name := _normalize_name(name)) == "decode":
            raise LibraryError("The flow decode has no stages. Give yours another name.")
        base = (
            stack.flows.get_by_name(_normalize_name(like)) if like else stack.flows.all().get(name)
        )
        if "stages" in given:
            given["stages"] = tuple(dict.fromkeys(("chunk", *given["stages"])))
        elif not (base and base.stages):
            raise LibraryError(f"{name} is new. Give it stages, or a flow with some to be like.")
        flow = (base or BUILTIN_FLOWS["chunk"]).with_overrides(given | _read_files(given))
        flow.reject_unused(given)
        stack.check_flow(name, flow)
    stack.flows.define(name, flow)
    return name


def _normalize_name(name: str) -> str:
    return Options().with_overrides({"flow": name}).flow


def _read_files(given: Mapping[str, Any]) -> dict[str, object]:
    """Return the parsed ontology and row schema, for those whose paths are given."""
    readers = {"ontology": owl.read, "row_schema": _read_row_schema}
    return {key: read(Path(given[key])) for key, read in readers.items() if key in given}


def _read_row_schema(path: Path) -> RowSchema:
    load = json.loads if path.suffix.lower() == ".json" else yaml.safe_load
    try:
        return RowSchema.model_validate(load(path.read_bytes()))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = ".".join(map(str, error["loc"])) or "its top"
        raise LibraryError(f"{path} is not a row schema. At {place}: {error['msg']}.") from None
    except (ValueError, yaml.YAMLError) as error:
        raise LibraryError(f"{path} is not YAML or JSON: {' '.join(str(error).split())}") from None
