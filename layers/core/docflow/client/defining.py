"""Make a flow from another and from the user's files, and refuse now what could not run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from docflow.client import owl
from docflow.client.stack import LibraryError, Stack, refusals_explained
from docflow.model.flows import SHIPPED
from docflow.model.options import Options
from docflow.model.vocabulary import RowSchema


def define(stack: Stack, name: str, like: str | None, parameters: Mapping[str, Any]) -> str:
    """Returns the name as it is stored."""
    given = {key: value for key, value in parameters.items() if value is not None}
    for key, read in (("ontology", owl.read), ("row_schema", _row_schema)):
        if key in given:
            given[key] = read(Path(given[key]))
    if "stages" in given:
        given["stages"] = tuple(dict.fromkeys(("chunk", *given["stages"])))
    with refusals_explained():
        name, like = (Options().overridden({"flow": each}).flow for each in (name, like or name))
        if name == "decode":
            raise LibraryError("The flow decode has no stages. Give yours another name.")
        if like == name and name not in stack.flows.all() and "stages" not in given:
            raise LibraryError(f"{name} is new. Give it stages, or another flow to be like.")
        is_new = like == name and name not in stack.flows.all()
        flow = (SHIPPED["chunk"] if is_new else stack.flows.named(like)).overridden(given)
        for key, stage in (("ontology", "ontology"), ("row_schema", "rows")):
            if key in given and stage not in flow.stages:
                raise LibraryError(f"{name} has no {stage} stage to use that file. `{stage}` has.")
        if not flow.stages:
            raise LibraryError(f"{name} would do no more than decode. Give it stages.")
        stack.check(name, flow)
    stack.flows.define(name, flow)
    return name


def _row_schema(path: Path) -> RowSchema:
    load = json.loads if path.suffix.lower() == ".json" else yaml.safe_load
    try:
        return RowSchema.model_validate(load(path.read_bytes()))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = ".".join(map(str, error["loc"])) or "its top"
        raise LibraryError(f"{path} is not a row schema. At {place}: {error['msg']}.") from None
    except (ValueError, yaml.YAMLError) as error:
        raise LibraryError(f"{path} is not YAML or JSON: {' '.join(str(error).split())}") from None
