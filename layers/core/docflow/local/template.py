"""Read `template.yaml`, and resolve it as CloudFormation would for a stack on loopback."""

import operator
import re
from collections.abc import Callable, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from docflow.aws.clients import LOCAL_REGION

REGION = LOCAL_REGION
ACCOUNT = "123456789012"
"""The one that moto gives to any credentials."""

_NO_VALUE = object()
_PSEUDO_PARAMETERS = {
    "AWS::AccountId": ACCOUNT,
    "AWS::NoValue": _NO_VALUE,
    "AWS::Partition": "aws",
    "AWS::Region": REGION,
    "AWS::StackId": f"arn:aws:cloudformation:{REGION}:{ACCOUNT}:stack/docflow/local",
    "AWS::StackName": "docflow",
}
_ARNS = {
    "AWS::DynamoDB::Table": "arn:aws:dynamodb:{place}:table/{name}",
    "AWS::Events::Rule": "arn:aws:events:{place}:rule/{name}",
    "AWS::IAM::Role": f"arn:aws:iam::{ACCOUNT}:role/{{name}}",
    "AWS::Logs::LogGroup": "arn:aws:logs:{place}:log-group:{name}:*",
    "AWS::S3::Bucket": "arn:aws:s3:::{name}",
    "AWS::S3Vectors::Index": "arn:aws:s3vectors:{place}:bucket/docflow/index/{name}",
    "AWS::S3Vectors::VectorBucket": "arn:aws:s3vectors:{place}:bucket/docflow",
    "AWS::Serverless::Function": "arn:aws:lambda:{place}:function:{name}",
    "AWS::SQS::Queue": "arn:aws:sqs:{place}:{name}",
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "!And": lambda *values: all(values),
    "!Contains": operator.contains,
    "!Equals": operator.eq,
    "!Join": str.join,
    "!Not": operator.not_,
    "!Or": lambda *values: any(values),
    "!Select": lambda index, values: values[index],
    "!Split": lambda separator, text: text.split(separator),
}


class _Loader(yaml.SafeLoader):
    """Reads `!Ref x` as `{"!Ref": x}`."""


def _tagged(loader: _Loader, name: str, node: Any) -> dict[str, Any]:
    is_scalar = isinstance(node, yaml.ScalarNode)
    return {f"!{name}": node.value if is_scalar else loader.construct_sequence(node, deep=True)}


_Loader.add_multi_constructor("!", _tagged)


@cache
def load(name: str = "template.yaml") -> dict[str, Any]:
    # The files beside this module are links to the project's templates, and copies in a wheel.
    source = files("docflow.local").joinpath(name).read_text("utf-8")
    return dict(yaml.load(source, _Loader))


def parameter_name(option: str) -> str:
    return option.title().replace("-", "").replace("_", "")


class Template:
    def __init__(
        self, endpoint: str, parameters: Mapping[str, object], file: str = "template.yaml"
    ) -> None:
        self._endpoint = endpoint
        self._source = load(file)
        defaults = {name: spec.get("Default") for name, spec in self._source["Parameters"].items()}
        if unknown := parameters.keys() - defaults.keys():
            raise KeyError(f"The template has no parameter {min(unknown)}")
        given = defaults | dict(parameters)
        self._values = {name: str(value) for name, value in given.items()} | _PSEUDO_PARAMETERS
        self._nested = {
            logical_id: Template(endpoint, own["Parameters"], own["Location"].rpartition("/")[2])
            for logical_id, own in self._own("AWS::Serverless::Application").items()
        }

    def resources(self, kind: str) -> dict[str, dict[str, Any]]:
        """The resolved properties of each such resource, nested stacks' too, by logical id."""
        nested = (template.resources(kind) for template in self._nested.values())
        return self._own(kind) | {name: each for own in nested for name, each in own.items()}

    def description(self) -> dict[str, str]:
        """What `describe-stacks` tells of a stack: its parameters and its outputs."""
        outputs = {
            name: self._resolve(output["Value"])
            for name, output in self._source["Outputs"].items()
            if self._holds(output.get("Condition"))
        }
        return {name: self.reference(name) for name in self._source["Parameters"]} | outputs

    def name(self, logical_id: str) -> str:
        made_up = "docflow" + re.sub("([A-Z])", r"-\1", logical_id).lower()
        properties = self._source["Resources"].get(logical_id, {}).get("Properties", {})
        return str(self._resolve(properties.get("BucketName", made_up)))

    def queue_url(self, name: str) -> str:
        return f"{self._endpoint}/{ACCOUNT}/{name}"

    def reference(self, name: str) -> Any:
        """What `Ref` gives, or for `Resource.Attribute` what `GetAtt` does."""
        if name in self._values:
            return self._values[name]
        logical_id, _, attribute = name.partition(".")
        if attribute.startswith("Outputs."):
            return self._nested[logical_id].description()[attribute.removeprefix("Outputs.")]
        kind, own_name = self._source["Resources"][logical_id]["Type"], self.name(logical_id)
        if attribute.endswith("Arn"):
            return _ARNS[kind].format(place=f"{REGION}:{ACCOUNT}", name=own_name)
        return self.queue_url(own_name) if kind == "AWS::SQS::Queue" and not attribute else own_name

    def _own(self, kind: str) -> dict[str, dict[str, Any]]:
        return {
            logical_id: self._resolve(resource["Properties"])
            for logical_id, resource in self._source["Resources"].items()
            if resource["Type"] == kind and self._holds(resource.get("Condition"))
        }

    def _holds(self, condition: str | None) -> bool:
        return condition is None or bool(self._resolve(self._source["Conditions"][condition]))

    def _resolve(self, node: Any) -> Any:
        if isinstance(node, list):
            return [value for value in map(self._resolve, node) if value is not _NO_VALUE]
        if not isinstance(node, dict):
            return node
        name, argument = next(iter(node.items()), ("", [""]))
        if name == "!If":
            return self._resolve(argument[1 if self._holds(argument[0]) else 2])
        if name.startswith("!"):
            return self._call(name, self._resolve(argument))
        resolved = {key: self._resolve(value) for key, value in node.items()}
        return {key: value for key, value in resolved.items() if value is not _NO_VALUE}

    def _call(self, function: str, argument: Any) -> Any:
        match function, argument:
            case "!Ref" | "!GetAtt", name:
                return self.reference(name)
            case "!Sub", str(text):
                return self._call(function, [text, {}])
            case "!Sub", [text, own]:
                return re.sub(r"\$\{(.+?)}", lambda m: own.get(m[1]) or self.reference(m[1]), text)
            case "!Condition", name:
                return self._holds(name)
        return _FUNCTIONS[function](*argument)
