"""What segmenters, feature sets and classifiers have in common."""

from typing import Any, get_args

from msgspec import Struct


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
