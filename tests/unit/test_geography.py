"""By default, text goes to no model outside the stack's own geography."""

from fnmatch import fnmatchcase

import boto3
import pytest

from docflow.extraction.graph import _DefinitionsAnswer
from docflow.extraction.llm_client import LlmClient
from docflow.local import template
from docflow.model.flows import BUILTIN_FLOWS
from docflow.model.llm import LlmError

NOVA = "amazon.nova-2-lite-v1:0"
GEOGRAPHIES = {
    "us": ["us-east-1", "us-east-2", "us-west-1", "us-west-2"],
    "eu": ["eu-central-1", "eu-north-1", "eu-south-1", "eu-south-2", "eu-west-1", "eu-west-3"],
    "jp": ["ap-northeast-1"],
}
REGIONS = boto3.Session().get_available_regions("lambda")


@pytest.fixture
def deployed_in(monkeypatch):
    def deployed(region, **parameters):
        monkeypatch.setitem(template._PSEUDO_PARAMETERS, "AWS::Region", region)
        return template.Template("http://127.0.0.1", parameters)

    return deployed


def passes_the_rules(stack):
    return all(
        stack._resolve(assertion["Assert"]) or not stack._resolve(rule["RuleCondition"])
        for rule in template.load().get("Rules", {}).values()
        for assertion in rule["Assertions"]
    )


def model_of(stack):
    function = stack.resources("AWS::Serverless::Function")["ExtractorFunction"]
    return function["Environment"]["Variables"]["DOCFLOW_MODEL"]


def may_route(stack, profile, destination, role="ExtractorRole"):
    """Whether the role allows both the profile and the model in the Region that it routes to."""
    region = stack.reference("AWS::Region")
    arn = f"arn:aws:bedrock:{region}:{template.ACCOUNT}:{profile}"
    (policy,) = stack.resources("AWS::IAM::Role")[role]["Policies"]
    patterns = []
    for statement in policy["PolicyDocument"]["Statement"]:
        only_through = statement.get("Condition", {}).get("StringLike", {})
        if statement["Action"] == "bedrock:InvokeModel" and fnmatchcase(
            arn, only_through.get("bedrock:InferenceProfileArn", "*")
        ):
            resources = statement["Resource"]
            patterns += resources if isinstance(resources, list) else [resources]
    needed = arn, f"arn:aws:bedrock:{destination}::foundation-model/{NOVA}"
    return all(any(fnmatchcase(each, pattern) for pattern in patterns) for each in needed)


def test_each_region_gets_its_own_geographys_profile_or_is_asked_for_a_model(deployed_in):
    found = {}
    for region in REGIONS:
        stack = deployed_in(region, Flow="graph-rag")
        assert passes_the_rules(stack) == bool(model_of(stack))
        found.setdefault(model_of(stack), []).append(region)

    assert {"ca-central-1", "eu-west-2", "ap-southeast-2"} <= set(found.pop(""))
    assert found == {f"{name}.{NOVA}": regions for name, regions in GEOGRAPHIES.items()}


@pytest.mark.parametrize("flow", BUILTIN_FLOWS)
def test_only_a_flow_that_extracts_needs_a_model(deployed_in, flow):
    assert passes_the_rules(deployed_in("sa-east-1", Flow=flow)) != bool(
        BUILTIN_FLOWS[flow].patterns
    )
    assert passes_the_rules(deployed_in("sa-east-1", Flow=flow, Model="mine"))
    assert not passes_the_rules(deployed_in("sa-east-1", Flow=flow, Extraction="true"))


def test_with_no_model_nothing_is_sent_and_the_problem_says_what_to_deploy():
    with pytest.raises(LlmError, match="Deploy with Model"):
        LlmClient("", complete=None, budget=None).ask("Define.", ["Text."], _DefinitionsAnswer, 5)


@pytest.mark.parametrize(
    ("name", "near"), [("us", "us-west-2"), ("eu", "eu-north-1"), ("jp", "ap-northeast-3")]
)
def test_the_role_allows_no_profile_or_region_outside_the_geography(deployed_in, name, near):
    stack = deployed_in(GEOGRAPHIES[name][0], Extraction="true")
    own, everywhere = (f"inference-profile/{each}.{NOVA}" for each in (name, "global"))

    assert may_route(stack, own, near)
    assert not may_route(stack, everywhere, near)
    assert not any(may_route(stack, own, far) for far in ("", "sa-east-1", "ap-northeast-2"))


@pytest.mark.parametrize(
    ("model", "profile"),
    [
        (f"global.{NOVA}", f"inference-profile/global.{NOVA}"),
        (
            f"arn:aws:bedrock:sa-east-1:{template.ACCOUNT}:application-inference-profile/a1b2",
            "application-inference-profile/a1b2",
        ),
    ],
)
def test_a_profile_that_the_operator_names_may_route_anywhere_and_no_other_may(
    deployed_in, model, profile
):
    stack = deployed_in("sa-east-1", Flow="agent", Model=model)

    assert model_of(stack) == model
    assert all(may_route(stack, profile, anywhere) for anywhere in ("", "eu-west-1"))
    assert not may_route(stack, "inference-profile/global.other", "eu-west-1")


def vision_model_of(stack):
    function = stack.resources("AWS::Serverless::Function")["DecoderFunction"]
    return function["Environment"]["Variables"]["DOCFLOW_VISION_MODEL"]


@pytest.mark.parametrize("name", GEOGRAPHIES)
@pytest.mark.parametrize("asked", [{"DescribeImages": "true"}, {"VisionModel": "auto"}])
def test_pictures_go_to_the_geographys_profile_or_a_model_must_be_named(deployed_in, name, asked):
    stack = deployed_in(region := GEOGRAPHIES[name][-1], **asked)

    assert vision_model_of(stack) == f"{name}.{NOVA}"
    assert may_route(stack, f"inference-profile/{name}.{NOVA}", region, "DecoderRole")
    assert not may_route(stack, f"inference-profile/global.{NOVA}", region, "DecoderRole")
    assert passes_the_rules(stack)
    assert not passes_the_rules(deployed_in("sa-east-1", **asked))


@pytest.mark.parametrize("parameter", ["Model", "VisionModel"])
def test_the_decoder_may_call_the_named_vision_model_alone(deployed_in, parameter):
    profile = "application-inference-profile/a1b2"
    model = f"arn:aws:bedrock:sa-east-1:{template.ACCOUNT}:{profile}"
    stack = deployed_in("sa-east-1", DescribeImages="true", **{parameter: model})

    assert (vision_model_of(stack), passes_the_rules(stack)) == (model, True)
    assert may_route(stack, profile, "eu-west-1", "DecoderRole")
    assert not may_route(stack, f"inference-profile/us.{NOVA}", "sa-east-1", "DecoderRole")
