"""Random values that fit a msgspec schema, so that every key is reached and few are refused."""

from collections.abc import Callable
from random import Random
from typing import Any

from msgspec import inspect as kinds

from tools.fuzz.damage import NUMBERS

_ORDINARY = (0, 0, 1, 1, 1, 2, 3, 0.25, 0.5, -1, 30)


class Inventor:
    """`free(name, kind)` gives what a schema leaves open under a key: text, and any value."""

    def __init__(self, chance: Random, free: Callable[[str, kinds.Type], Any]) -> None:
        self._chance, self._free = chance, free

    def add_to(self, value: Any, kind: kinds.Type) -> None:
        """Set one key of some table within `value`."""
        if tables := self._tables(value, kind):
            table, struct = self._chance.choice(tables)
            if struct.fields:
                field = self._chance.choice(struct.fields)
                table[field.encode_name] = self.invent(field.type, field.encode_name)

    def _tables(self, value: Any, kind: kinds.Type) -> list[tuple[Any, kinds.StructType]]:
        own, inner = [], []
        match kind, value:
            case kinds.Metadata(), _:
                inner = [(value, kind.type)]
            case kinds.UnionType(), _:
                inner = [(value, each) for each in kind.types]
            case kinds.CollectionType(), list():
                inner = [(item, kind.item_type) for item in value]
            case kinds.DictType(), dict():
                inner = [(item, kind.value_type) for item in value.values()]
            case kinds.StructType(), dict():
                own = [(value, kind)]
                inner = [(value.get(field.encode_name), field.type) for field in kind.fields]
        return own + [table for pair in inner for table in self._tables(*pair)]

    def invent(self, kind: kinds.Type, name: str) -> Any:
        chance = self._chance
        match kind:
            case kinds.Metadata():
                return self.invent(kind.type, name)
            case kinds.UnionType():
                given = [each for each in kind.types if not isinstance(each, kinds.NoneType)]
                return self.invent(chance.choice((given[0], *given)), name)
            case kinds.StructType():
                fields = [each for each in kind.fields if each.required or chance.random() < 0.12]
                return {
                    each.encode_name: self.invent(each.type, each.encode_name) for each in fields
                }
            case kinds.TupleType():
                return [self.invent(each, name) for each in kind.item_types]
            case kinds.CollectionType():
                count = chance.randint(kind.min_length or 0, kind.max_length or 3)
                return [self.invent(kind.item_type, name) for _ in range(count)]
            case kinds.LiteralType():
                return chance.choice(kind.values)
            case kinds.BoolType():
                return chance.random() < 0.5
            case kinds.IntType() | kinds.FloatType():
                return self._number(kind)
        return self._free(name, kind)

    def _number(self, kind: kinds.IntType | kinds.FloatType) -> float:
        number: float = self._chance.choice(self._chance.choice((_ORDINARY, _ORDINARY, NUMBERS)))
        if kind.ge is not None:
            number = max(number, kind.ge)
        if isinstance(kind, kinds.IntType):
            return int(number)  # The largest size that is allowed would be long work, not a fault.
        return number if kind.le is None else min(number, kind.le)
