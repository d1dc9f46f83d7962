"""A setting as users see it. Its limits and their wording come from the field's annotation."""

import math
from dataclasses import dataclass
from typing import Any, Self

import msgspec
from msgspec import Struct, inspect, structs

from edge.errors import WrongCallError
from edge.steps import Step

_TRUTHS = {"yes": "true", "no": "false", "on": "true", "off": "false"}


@dataclass(frozen=True)
class Setting:
    """One field of a step, or of a method."""

    owner: Struct
    field: str

    @classmethod
    def all_of(cls, owner: Struct) -> list[Self]:
        """The fields that have a default, and are not learned."""
        return [
            cls(owner, each.name) for each in structs.fields(owner) if not (each.required or each.name.endswith("_"))
        ]

    @property
    def key(self) -> str:
        return f"{self.owner.name}.{self.field}" if isinstance(self.owner, Step) else self.field

    @property
    def text(self) -> str:
        """Its value, as a user would give it."""
        value = getattr(self.owner, self.field)
        return ",".join(map(str, value if isinstance(value, tuple) else [value])).lower()

    @property
    def is_default(self) -> bool:
        return bool(getattr(self.owner, self.field) == self._declared.default)

    @property
    def allowed(self) -> str:
        return _in_words(inspect.type_info(self._declared.type))

    def parsed(self, text: str) -> Any:
        kind = inspect.type_info(self._declared.type)
        try:
            if isinstance(kind, inspect.VarTupleType):
                items = [_item(item, kind.item_type) for item in text.split(",")]
                if len(set(items)) == len(items):
                    return msgspec.convert(items, self._declared.type, strict=False)
            else:
                return msgspec.convert(_item(text, kind), self._declared.type, strict=False)
        except (msgspec.ValidationError, ValueError):
            pass
        raise WrongCallError(f"{self.key} is {text!r}; give {self.allowed}")

    @property
    def _declared(self) -> structs.FieldInfo:
        return next(field for field in structs.fields(self.owner) if field.name == self.field)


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
            count = f"up to {kind.max_length} values" if kind.max_length else "values"
            return f"{count} with commas between and none twice, each {_in_words(kind.item_type)}"
        case inspect.LiteralType():
            return f"one of {', '.join(map(str, kind.values))}"
        case inspect.IntType() | inspect.FloatType():
            bounds = {"from": kind.ge, "over": kind.gt, "up to" if kind.ge is None else "to": kind.le, "under": kind.lt}
            number = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            return " ".join([number, *(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)])
        case inspect.BoolType():
            return "true or false"
    return "text"
