"""What segmenters, feature sets and classifiers have in common: a name, and settings that users give as text."""

import math
from dataclasses import dataclass
from typing import Any, get_args

import msgspec
from msgspec import Struct, inspect, structs

from edge.errors import WrongCallError

_TRUTHS = {"yes": "true", "no": "false", "on": "true", "off": "false"}


class Step(Struct, tag_field="name", kw_only=True, frozen=True, forbid_unknown_fields=True):
    """One stage of a method. Its fields are its settings; those that end in `_` hold what it has learned."""

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def settings(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in self.__struct_fields__ if not field.endswith("_")}


def by_name(union: Any) -> dict[str, Any]:
    """The steps of a union, under the names that users and recipes call them."""
    return {step.__struct_config__.tag: step for step in get_args(union)}


@dataclass(frozen=True)
class Setting:
    """One field of a step, or of a method."""

    owner: Struct
    field: str

    @property
    def key(self) -> str:
        return f"{self.owner.name}.{self.field}" if isinstance(self.owner, Step) else self.field

    @property
    def text(self) -> str:
        """Its value, as a user would give it."""
        value = getattr(self.owner, self.field)
        return ",".join(map(str, value if isinstance(value, tuple) else [value])).lower()

    @property
    def allowed(self) -> str:
        return _in_words(inspect.type_info(self._annotation))

    def parsed(self, text: str) -> Any:
        kind = inspect.type_info(self._annotation)
        try:
            if isinstance(kind, inspect.VarTupleType):
                items = [_item(item, kind.item_type) for item in text.split(",")]
                if len(set(items)) == len(items):
                    return msgspec.convert(items, self._annotation, strict=False)
            else:
                return msgspec.convert(_item(text, kind), self._annotation, strict=False)
        except (msgspec.ValidationError, ValueError):
            pass
        raise WrongCallError(f"{self.key} is {text!r}; give {self.allowed}")

    @property
    def _annotation(self) -> Any:
        return next(field.type for field in structs.fields(self.owner) if field.name == self.field)


def _item(text: str, kind: inspect.Type) -> Any:
    text = text.strip().lower()
    if isinstance(kind, inspect.FloatType):
        if not math.isfinite(number := float(text)):
            raise ValueError(text)
        return number
    return _TRUTHS.get(text, text) if isinstance(kind, inspect.BoolType) else text


def _in_words(kind: inspect.Type) -> str:
    match kind:
        case inspect.VarTupleType():
            most = f"up to {kind.max_length} " if kind.max_length else ""
            return f"{most}different values with commas between, each {_in_words(kind.item_type)}"
        case inspect.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
        case inspect.IntType() | inspect.FloatType():
            bounds = {"from": kind.ge, "over": kind.gt, "up to" if kind.ge is None else "to": kind.le, "under": kind.lt}
            number = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            return " ".join([number, *(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)])
        case inspect.BoolType():
            return "true or false"
    return "text"
