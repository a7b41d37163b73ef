"""Contexts, actions and decisions, as the protocol has them, and the choice that comes back."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._errors import BadRequest
from ._examples import MAP_BYTES, MOST_ROWS, as_map, is_named_row
from ._link import Fields, pack
from ._values import without_missing

FEATURE_KEYS = ("x", "text", "indices", "values")


@dataclass
class Choice:
    """`ranking` has the ids of all the actions: the chosen one, and then the others from the best down."""

    action: Any
    probability: float
    ranking: list[Any]
    key: Any
    version: int
    _offer: Fields = field(repr=False, compare=False)

    def decision(self, reward: float) -> Fields:
        """The choice as a logged decision, for `learn_decisions` or a line of JSON."""
        return {**self._offer, "action": self.action, "probability": self.probability, "reward": as_reward(reward)}


def choice_from(reply: Fields, offer: Fields) -> Choice:
    return Choice(reply["action"], reply["probability"], reply["ranking"], reply["key"], reply["version"], offer)


def as_reward(reward: Any) -> Any:
    """True is 1, as it is in Python's arithmetic."""
    return int(reward) if isinstance(reward, (bool, np.bool_)) else reward


def as_action(action: Any) -> Any:
    """Any keys beside the protocol's own are features."""
    if not isinstance(action, Mapping):
        return action
    given = without_missing(action)
    own = {name: given.pop(name) for name in ("id", *FEATURE_KEYS) if name in given}
    if not given:
        return own
    if not isinstance(own.get("x", {}), Mapping):
        given["x"] = own.pop("x")
    return {**own, "x": {**own.get("x", {}), **given}}


def as_actions(actions: Any) -> list[Any]:
    if hasattr(actions, "columns"):
        actions = actions.to_dict("records")
    if isinstance(actions, (str, bytes, Mapping)) or not isinstance(actions, Iterable):
        raise BadRequest(f"actions must be a list of ids or of dicts, or a DataFrame, not a {type(actions).__name__}")
    return [as_action(action) for action in actions]


def read_offer(x: Any, actions: Any, text: Any) -> Fields:
    if hasattr(x, "columns"):
        raise BadRequest("the context is one example; give a row of the DataFrame, such as frame.iloc[0]")
    context = {} if x is None else as_map(x.to_dict() if is_named_row(x) else x)
    return {**context, **({} if text is None else {"text": text}), "actions": as_actions(actions)}


def as_decision(decision: Mapping[str, Any]) -> Fields:
    if not isinstance(decision, Mapping):
        raise BadRequest(f"a decision must be a dict, not a {type(decision).__name__}")
    fields = without_missing(decision)
    if "actions" in fields:
        fields["actions"] = as_actions(fields["actions"])
    if "reward" in fields:
        fields["reward"] = as_reward(fields["reward"])
    return fields


def as_decisions(decisions: Any) -> list[Fields]:
    if hasattr(decisions, "columns"):
        decisions = decisions.to_dict("records")
    return [as_decision(decision) for decision in ([decisions] if isinstance(decisions, Mapping) else decisions)]


def in_messages(examples: list[Fields]) -> Iterator[Fields]:
    start = size = 0
    for end, example in enumerate(examples, 1):
        size += len(pack(example))
        if size >= MAP_BYTES or end - start == MOST_ROWS or end == len(examples):
            yield {"examples": examples[start:end]}
            start, size = end, 0
