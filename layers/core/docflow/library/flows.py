"""Store the flows that users define, by name and by id.

A flow's id is a hash of its definition. A revision refers to the id, so its retries are not
affected if the name is given a new definition.
"""

from dataclasses import dataclass, field

from docflow.aws.batches import RetryLater
from docflow.library.bucket import JSON, LibraryBucket
from docflow.model.errors import Rejected
from docflow.model.flows import BUILTIN_FLOWS, Flow
from docflow.model.manifest import Request

_BY_NAME, _BY_ID = "flows/by-name/", "flows/by-id/"


@dataclass(frozen=True)
class FlowStore:
    """The flows in the library's bucket, together with the built-in ones."""

    objects: LibraryBucket
    _cache: dict[str, Flow] = field(default_factory=dict)
    """Flows by id. The flow with a given id never changes."""

    def get_by_name(self, name: str) -> Flow:
        """Return the name's present definition, or raise `bad-option`."""
        body = None if name == "decode" else self.objects.read(_BY_NAME + name)
        if flow := Flow.model_validate_json(body) if body else BUILTIN_FLOWS.get(name):
            return flow
        advice = f"use one of {', '.join(BUILTIN_FLOWS)}, or define it with `docflow flow`"
        raise Rejected("bad-option", f"flow cannot be {name!r}: {advice}.")

    def get(self, request: Request) -> Flow:
        """Return the definition that the request was made with."""
        if request.flow_id is None:
            return BUILTIN_FLOWS[request.options.flow]
        if request.flow_id not in self._cache:
            if not (body := self.objects.read(_BY_ID + request.flow_id)):
                raise RetryLater(f"the library has no {_BY_ID}{request.flow_id}")
            self._cache[request.flow_id] = Flow.model_validate_json(body)
        return self._cache[request.flow_id]

    def define(self, name: str, flow: Flow) -> None:
        for key in (_BY_ID + flow.id, _BY_NAME + name):
            self.objects.put(key, flow.model_dump_json().encode(), JSON)

    def all(self) -> dict[str, Flow]:
        names = (key.removeprefix(_BY_NAME) for key in self.objects.keys(_BY_NAME))
        return BUILTIN_FLOWS | {name: self.get_by_name(name) for name in names}
