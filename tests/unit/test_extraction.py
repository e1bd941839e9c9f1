"""The extraction patterns and the LLM client, tested with a scripted model."""

import json
from types import SimpleNamespace

import pytest

from docflow import LibraryError
from docflow.client import owl
from docflow.extraction import extract, graph
from docflow.extraction.context import ExtractionContext
from docflow.extraction.llm_client import MAX_ATTEMPTS, LlmClient
from docflow.model.extraction_schemas import RowSchema
from docflow.model.flows import Flow
from docflow.model.knowledge import Fact, Node
from docflow.model.llm import LlmError, LlmResponse
from tests.support.models import ScriptedModel
from tests.support.serving import ROOT

LOCKS = ROOT / "examples/locks.ttl"
UNLIMITED_BUDGET = SimpleNamespace(
    check=lambda: None, spend=lambda response: None, back_off=lambda attempt: None
)
BUSY = LlmError("model-busy", "Throttled.")
MILL = {"definitions": [{"entity": "Upper  Mill", "definition": "Not a weir."}]}


def run_extraction(stages, *script, can_retry=False, **parameters):
    model = ScriptedModel(*script)
    known = Fact(
        subject=Node.from_name("Ada"), predicate=Node.from_name("keeps"), object=Node(label="Mill")
    )
    context = ExtractionContext(
        "Ada keeps Mill.",
        Flow(stages=stages.split(), **parameters),
        LlmClient("small", model, UNLIMITED_BUDGET),
        lambda name: [known] * 2 if name == "Ada" else [],
        lambda step: "What came before." if step < 0 else None,
    )
    return extract(context, can_retry), model.requests


def test_a_definition_is_a_literal_of_an_entity_and_its_context():
    findings, _ = run_extraction("definitions", MILL)

    ((fact,), (context,)) = findings.facts, findings.contexts
    assert (
        fact.subject
        == context.entity
        == Node(label="Upper Mill", iri="http://trustgraph.ai/e/upper-mill")
    )
    assert (fact.predicate.iri, fact.object) == (
        "http://www.w3.org/2004/02/skos/core#definition",
        Node(label="Not a weir."),
    )
    assert (context.context, findings.model) == ("Not a weir.", "small")


def test_a_request_carries_a_plain_schema_without_class_names_or_docstrings():
    _, (request,) = run_extraction("definitions", MILL)

    item = {
        "properties": {"entity": {"type": "string"}, "definition": {"type": "string"}},
        "required": ["entity", "definition"],
        "type": "object",
    }
    assert request.schema == {
        "properties": {"definitions": {"items": item, "maxItems": 5, "type": "array"}},
        "required": ["definitions"],
        "type": "object",
    }


def test_an_object_is_an_entity_or_a_value_and_an_incomplete_fact_is_discarded():
    keeps = {"subject": "Ada", "predicate": "keeps", "object": "Mill"}
    rise = {"subject": "Mill", "predicate": "rises", "object": 2.4, "object_is_entity": False}

    findings, _ = run_extraction(
        "relationships", {"relationships": [keeps, rise, keeps, rise | {"subject": " "}]}
    )

    assert [(f.object.label, f.object.is_entity) for f in findings.facts] == [
        ("Mill", True),
        ("2.4", False),
    ]
    assert {c.entity.label: c.context for c in findings.contexts} == {
        "Ada": "Ada keeps Mill",
        "Mill": "Ada keeps Mill; Mill rises 2.4",
    }
    assert findings.discarded == 1


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        (" UPPER\tmill ", "upper-mill"),
        ("C++", "c%2B%2B"),
        ("a> <b", "a%3E-%3Cb"),
        ("ﬁr Straße", "fir-strasse"),
        ("水", "%E6%B0%B4"),
    ],
)
def test_a_name_becomes_a_safe_iri(name, slug):
    assert Node.from_name(name).iri == f"http://trustgraph.ai/e/{slug}"


def test_what_the_ontology_does_not_allow_is_discarded_and_counted():
    entities = [("Ada", "person"), ("Mill", "Lock"), ("Rex", "Dog")]
    statements = [
        *(("Ada", "keeps", "Mill"), ("Mill", "builtIn", "1794")),
        *(
            ("Ada", "likes", "Mill"),
            ("Mill", "keeps", "Ada"),
            ("Ada", "keeps", "Rex"),
            ("Ada", "built in", "1990"),
        ),
    ]
    answer = {
        "entities": [{"name": name, "class": kind} for name, kind in entities],
        "statements": [
            dict(zip(("subject", "property", "object"), each, strict=True)) for each in statements
        ],
    }

    findings, (request,) = run_extraction("ontology", answer, ontology=owl.read(LOCKS))

    assert list(map(str, findings.facts)) == [
        "Ada · is a · Person",
        "Mill · is a · Lock",
        "Ada · keeps · Mill",
        "Mill · built in · 1794",
    ]
    assert findings.facts[3].predicate.iri == "https://example.com/canal#builtIn"
    assert (findings.discarded, findings.ontology, len(findings.contexts)) == (
        5,
        "https://example.com/canal",
        2,
    )
    assert "- keeps: Person to Lock" in request.system_prompt


PREFIXES = """@prefix : <#> . @prefix o: <http://www.w3.org/2002/07/owl#> .
@prefix r: <http://www.w3.org/2000/01/rdf-schema#> ."""


def test_an_ontology_has_subclasses_unions_and_labels_and_never_the_files_path(tmp_path):
    (path := tmp_path / "a.owl").write_text(
        f"""{PREFIXES} <> o:imports <http://127.0.0.1:9/other> .
        :A a o:Class ; r:label "Schleuse"@de, "Lock"@en . :B r:subClassOf :A .
        :C a o:Class ; r:subClassOf :B ; r:label "lock" .
        :near a o:SymmetricProperty ; r:domain [ a o:Class ; o:unionOf (:A :B) ] .""",
        "utf-8-sig",
    )

    read = owl.read(path)

    assert [(c.name, len(c.ancestors)) for c in read.classes] == [
        ("Lock", 0),
        ("B", 1),
        ("lock (2)", 2),
    ]
    assert read.properties[0].domain == (
        "https://docflow.invalid/ontology#A",
        "https://docflow.invalid/ontology#B",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rdf_xml_reads_as_its_turtle_does_and_reads_no_other_file(tmp_path, encoding):
    (secret := tmp_path / "secret").write_text("SECRET")
    body = owl.Graph().parse(LOCKS).serialize(format="xml").partition("?>")[2]
    doctype = f'<!DOCTYPE rdf:RDF [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    (path := tmp_path / "a.owl").write_text(doctype + body.replace("boats.", "boats.&e;"), encoding)

    assert owl.read(path) == owl.read(LOCKS)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("no turtle", "is not"),
        (PREFIXES, "declares no"),
        ("<rdf:RDF", "is not"),
        ('<a> <b> """c', "is not"),
        ('<?xml version="1.0" encoding="none"?><rdf:RDF/>', "is not"),
        ("<Ontology/>", "OWL/XML"),
        (PREFIXES + "<a b> a o:Class .", "no IRI"),
    ],
)
def test_a_file_that_is_not_an_ontology_is_refused_with_the_reason(tmp_path, text, reason):
    (path := tmp_path / "a.ttl").write_text(text)

    with pytest.raises(LibraryError, match=reason):
        owl.read(path)


def test_the_agent_is_told_what_its_tools_find_before_it_answers():
    calls = [{"tool": "look_up", "entity": "Ada"}, {"tool": "read_previous"}, {"tool": "read_next"}]

    findings, requests = run_extraction("agent", *calls)

    tool_results = [turn.split("\n")[1:-1] for turn in requests[-1].turns[2::2]]
    assert tool_results == [["Ada · keeps · Mill"], ["What came before."], ["There is none."]]
    assert list(map(str, findings.facts)) == ["Mill · definition · A lock.", "Ada · keeps · Mill"]


@pytest.mark.parametrize(("names", "calls"), [("ABCD", graph.MAX_TOOL_CALLS), ("AA", 2)])
def test_the_agent_must_answer_at_its_call_limit_or_after_a_repeated_call(names, calls):
    findings, requests = run_extraction(
        "agent", *({"tool": "look_up", "entity": name} for name in names)
    )

    assert (len(requests), len(findings.facts)) == (calls + 1, 2)


def test_rows_are_typed_and_one_that_lacks_a_required_field_is_counted():
    kinds = {
        "the lock": "String",
        "model_built": "int",
        "toll": "number",
        "open": "bool",
        "on": "date",
    }
    fields = [
        {"name": name, "type": kind, "required": kind == "String"} for name, kind in kinds.items()
    ]
    row = {
        "the lock": "00042",
        "model_built": "1794",
        "toll": 4.5,
        "open": False,
        "on": "2026-01-31",
    }
    script = {"rows": [row | {"on": "soon"}]}, {"rows": [row, {"toll": 1}, {"the lock": "Mill"}]}

    findings, requests = run_extraction(
        "rows", *script, row_schema=RowSchema(name="locks", fields=fields)
    )

    assert findings.rows == (
        row | {"model_built": 1794},
        dict.fromkeys(kinds) | {"the lock": "Mill"},
    )
    assert findings.discarded == 1
    assert "rows.0.on" in requests[1].system_prompt
    assert "$ref" not in json.dumps(requests[0].schema)


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (LlmResponse("Sorry, no.", 1, 1), "answer-malformed"),
        ({"definitions": [{"entity": "Mill"}]}, "answer-malformed"),
        (LlmResponse(json.dumps(MILL), 1, 1, is_cut_off=True), "answer-cut-off"),
        (BUSY, "model-busy"),
    ],
)
def test_a_bad_answer_is_retried_and_then_recorded_as_a_problem(bad, code):
    recovered, _ = run_extraction("definitions", *[bad] * (MAX_ATTEMPTS - 1), MILL)
    findings, requests = run_extraction("definitions relationships", *[bad] * MAX_ATTEMPTS)

    assert (len(recovered.facts), recovered.problems) == (1, ())
    assert [problem.code for problem in findings.problems] == [code]
    assert (len(requests), list(map(str, findings.facts))) == (
        MAX_ATTEMPTS + 1,
        ["Ada · keeps · Mill"],
    )


def test_a_cut_off_answer_is_retried_with_more_tokens_and_fenced_json_is_accepted():
    script = (
        LlmResponse("{", 1, 1, is_cut_off=True),
        LlmResponse(f"Here:\n```json\n{json.dumps(MILL)}\n```", 1, 1),
    )

    findings, (first, second) = run_extraction("definitions", *script)

    assert (len(findings.facts), second.max_tokens) == (1, 2 * first.max_tokens)


def test_a_refusal_is_not_retried_and_a_busy_model_raises_if_the_caller_can_retry():
    findings, requests = run_extraction(
        "definitions", LlmError("model-refused", "No."), can_retry=True
    )

    assert (len(requests), findings.problems[0].message) == (1, "definitions: No.")
    with pytest.raises(LlmError):
        run_extraction("definitions", *[BUSY] * MAX_ATTEMPTS, can_retry=True)


def test_a_full_list_is_retried_with_a_higher_limit_unless_it_repeats_an_item():
    def full(names):
        return {"definitions": [{"entity": name, "definition": "A lock."} for name in names]}

    findings, requests = run_extraction("definitions", full("ABCDE"), full("ABCDEF"))

    assert [q.schema["properties"]["definitions"]["maxItems"] for q in requests] == [5, 15]
    assert len(findings.facts) == 6
    assert len(run_extraction("definitions", full("ABAAA"))[1]) == 1


def test_a_row_that_stays_invalid_is_discarded_and_the_others_are_kept():
    schema = RowSchema(name="locks", fields=[{"name": "built", "type": "int", "description": None}])
    answer = {"rows": [{"built": 1794}, {"built": "c. 1820"}, {"year built": 1811}]}

    findings, requests = run_extraction("rows", *[answer] * MAX_ATTEMPTS, row_schema=schema)

    assert (findings.rows, findings.discarded, len(requests)) == (
        ({"built": 1794},),
        2,
        MAX_ATTEMPTS,
    )
    assert Flow(stages=["rows"]).options == {"chunk-overlap": 0}


def test_a_null_in_one_fact_discards_only_that_fact():
    answer = {"definitions": [*MILL["definitions"] * 2, {"entity": "Ada", "definition": None}]}

    findings, _ = run_extraction("definitions", answer)

    assert (len(findings.facts), findings.discarded) == (1, 1)
