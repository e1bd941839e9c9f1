"""Match a page's rules to its nodes, and pick the declaration that wins for each property.

The parser's engine tests a selector against every node of a subtree. So that the time is not rules
times nodes, each selector is searched for only under the nodes that have the rarest of its keys.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from selectolax.lexbor import LexborNode as Node
from selectolax.lexbor import SelectolaxError

from docflow.model.errors import Rejected
from docflow.reading.web.declarations import VARIABLE_USE, Declaration, Declared
from docflow.reading.web.selectors import Selector, Specificity, Trigger
from docflow.reading.web.siblings import SiblingMarks
from docflow.reading.web.stylesheets import Layer, Rule, Stylesheet

_Rank = tuple[bool, tuple[float, ...], Specificity, int, int]
"""Importance, layer, specificity, and the places of the sheet and of the rule."""

_SEARCH_COST_IN_NODES = 20
"""Starting a search takes as long as testing this many nodes."""
_MAX_NODES_TESTED = 100_000_000


@dataclass(eq=False)
class Block:
    """The winning declarations of all the rules that have one selector."""

    selector: Selector
    winners: dict[str, tuple[_Rank, str]] = field(default_factory=dict)


class _Search(NamedTuple):
    block: Block
    scopes: list[Node]
    cost: int
    """In nodes tested."""
    needs_marks: bool


class Cascade:
    """The rules that match each node of one page."""

    def __init__(self, root: Node, sheets: Sequence[Stylesheet]) -> None:
        self._root = root
        self._nodes: defaultdict[str, list[Node]] = defaultdict(list)
        """By key. Every node is under ""."""
        self._marks = SiblingMarks(root)
        self._scopes: dict[str, tuple[int, list[Node]]] = {}
        self._used_variables = set[str]().union(*(sheet.used_variables for sheet in sheets))
        if any(sheet.rules for sheet in sheets):
            self._index_nodes()
        self._blocks = self._merge_rules(sheets)
        self.matches = self._match(b for b in self._blocks if not b.selector.supposes_state)
        """The blocks that apply to each node, by its `mem_id`."""

    @cached_property
    def possible_matches(self) -> dict[int, tuple[Block, ...]]:
        """The blocks that would apply to each node in another state, such as under the pointer."""
        supposed = (block for block in self._blocks if block.selector.supposes_state)
        return self._match(block for block in supposed if block.selector.trigger)

    def _index_nodes(self) -> None:
        for node in self._root.css("*"):
            keys = {"", (node.tag or "").lower()}
            for name, value in node.attributes.items():
                keys.add(f"[{name}".lower())
                if not value:
                    keys.add(f"[{name}=".lower())
                    continue
                keys.add(f"[{name}={value}".lower())
                if name == "class":
                    keys.update([f".{each}" for each in value.lower().split()])
                elif name == "id":
                    keys.add(f"#{value.lower()}")
                elif name == "style" and "var(" in value:
                    self._used_variables.update(VARIABLE_USE.findall(value))
            for key in keys:
                self._nodes[key].append(node)

    def _merge_rules(self, sheets: Sequence[Stylesheet]) -> list[Block]:
        """Return a block for each selector whose keys are all in the page."""
        mentioned = dict.fromkeys(layer for sheet in sheets for layer in sheet.layers)
        layers = {layer: place for place, layer in enumerate(mentioned)}
        blocks: dict[Selector, Block] = {}
        relevant: dict[Rule, list[Declaration]] = {}
        for place, sheet in enumerate(sheets):
            for selector, rule in self._candidates(sheet):
                if rule not in relevant:
                    relevant[rule] = list(filter(self._is_used, rule.declarations))
                for name, value, is_important in relevant[rule]:
                    layer = _layer_rank(rule.layer, layers, is_important)
                    rank = is_important, layer, selector.specificity, place, rule.position
                    winners = blocks.setdefault(selector, Block(selector)).winners
                    if name not in winners or winners[name][0] <= rank:
                        winners[name] = rank, value
        return list(blocks.values())

    def _candidates(self, sheet: Stylesheet) -> Iterator[tuple[Selector, Rule]]:
        for key in sheet.rules.keys() & self._nodes.keys():
            for selector, rule in sheet.rules[key]:
                if all(each in self._nodes for each in selector.keys + selector.sibling_keys):
                    yield selector, rule

    def _is_used(self, declaration: Declaration) -> bool:
        return not declaration.name.startswith("--") or declaration.name in self._used_variables

    def _match(self, blocks: Iterable[Block]) -> dict[int, tuple[Block, ...]]:
        searches = [self._plan_search(block) for block in blocks]
        if sum(search.cost for search in searches) > _MAX_NODES_TESTED:
            raise Rejected(
                "too-large",
                "The page has thousands of style rules that may each apply anywhere in it. "
                "Split it, or save it as PDF.",
            )
        matches: defaultdict[int, list[Block]] = defaultdict(list)
        for block, scopes, _, needs_marks in searches:
            query = block.selector.query
            # A browser too ignores a selector that it cannot parse.
            with suppress(SelectolaxError, UnicodeEncodeError):
                query = self._marks.rewrite(query) if needs_marks else query
                for node in (node for scope in scopes for node in scope.css(query)):
                    matches[node.mem_id].append(block)
        return {identity: tuple(matched) for identity, matched in matches.items()}

    def _plan_search(self, block: Block) -> _Search:
        keys = block.selector.keys or ("",)
        cost, scopes = min(map(self._scope, keys), key=itemgetter(0))
        needs_marks = self._marks.would_be_slow(block.selector.query, cost)
        cost += needs_marks * _SEARCH_COST_IN_NODES * len(self._nodes[""])
        return _Search(block, scopes, cost, needs_marks)

    def _scope(self, key: str) -> tuple[int, list[Node]]:
        """Return the cost of searching under the nodes with the key, and the outermost ones."""
        if key not in self._scopes:
            nodes, page_size = self._nodes[key], len(self._nodes[""])
            outermost: list[Node] = []
            covered: set[int] = set()
            if len(nodes) * _SEARCH_COST_IN_NODES > page_size:
                return page_size, [self._root]
            for node in nodes:
                if node.mem_id not in covered:
                    outermost.append(node)
                    covered.update([each.mem_id for each in node.css("*")])
            self._scopes[key] = len(covered) + len(outermost) * _SEARCH_COST_IN_NODES, outermost
        return self._scopes[key]


def winning_values(
    blocks: Iterable[Block], pseudo_element: str = "", inline: Iterable[Declaration] = ()
) -> Declared:
    """Return the value of each property, from a node's blocks and its `style` attribute."""
    winners: dict[str, tuple[_Rank, str]] = {}
    for block in blocks:
        if block.selector.pseudo_element == pseudo_element:
            for name, ranked in block.winners.items():
                if name not in winners or winners[name] < ranked:
                    winners[name] = ranked
    values = {name: value for name, (_, value) in winners.items()}
    important = {name for name, (rank, _) in winners.items() if rank[0]}
    for name, value, is_important in inline:
        if is_important:
            important.add(name)
        if is_important or name not in important:
            values[name] = value
    return values


def can_change(block: Block, runs_scripts: bool) -> bool:
    """Whether a reader can change the state that the block's selector names."""
    trigger = block.selector.trigger
    return trigger is Trigger.USER or (trigger is Trigger.SCRIPT and runs_scripts)


def _layer_rank(layer: Layer, order: dict[Layer, int], is_important: bool) -> tuple[float, ...]:
    """Later layers win, and a rule outside a layer wins over it. `!important` reverses both."""
    places = [*(order[layer[: end + 1]] for end in range(len(layer))), math.inf]
    return tuple([-place for place in places] if is_important else places)
