"""Moving data between lanes. Apart from the tests of masks, these need settled lane counts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from rasterpipe.jit.folding import represent
from rasterpipe.jit.types import BOOL, I32, U32, U64, Type
from rasterpipe.jit.value import Int, Mask, Value, broadcast, const, pure, record


def vector(numbers: Iterable[float], type: Type = I32) -> Value:
    """Return a constant with one lane for each number."""
    each = tuple(represent(number, type) for number in numbers)
    if len(each) == 1:
        return const(each[0], type)
    value = Value("vector", type, (), len(each), each)
    value.key = (type, repr(each))
    return value


def lane_index(lanes: int, type: Type = I32) -> Value:
    return vector(range(lanes), type)


def shuffle(value: Value, picks: Iterable[int], second: Value | None = None) -> Value:
    """Return the lanes `picks` of `value`, counting on into `second`, which has as many lanes."""
    order = tuple(picks)
    if second is None and value.lanes == 1:
        return broadcast(value, len(order))
    if order == tuple(range(value.lanes)):
        return value
    sources = (value,) if second is None else (value, second)
    if len(order) == 1:
        return lane(sources[order[0] // value.lanes], order[0] % value.lanes)
    return pure("shuffle", value.type, sources, order, len(order))


def lane(value: Value, index: int | Int) -> Value:
    """Return one lane as a scalar. A run-time index wraps around."""
    if value.lanes == 1:
        return value
    position = const(index, I32) if isinstance(index, int) else index.to(I32) & (value.lanes - 1)
    return pure("extract", value.type, (value, position), lanes=1)


def join(parts: Sequence[Value]) -> Value:
    """Concatenate scalars, or a power of two of equally long vectors."""
    if len(parts) == 1:
        return parts[0]
    if parts[0].lanes == 1:
        return pure("build", parts[0].type, tuple(parts), lanes=len(parts))
    low, high = join(parts[: len(parts) // 2]), join(parts[len(parts) // 2 :])
    return shuffle(low, range(2 * low.lanes), high)


def split(value: Value, lanes: int) -> list[Value]:
    """Cut a vector into parts of `lanes` lanes."""
    return [shuffle(value, range(start, start + lanes)) for start in range(0, value.lanes, lanes)]


def in_quads(value: Value, picks: Sequence[int], second: Value | None = None) -> Value:
    """Shuffle each group of four lanes alike; picks 4 to 7 are that group in `second`."""
    lanes = value.lanes
    order = [quad + pick % 4 + pick // 4 * lanes for quad in range(0, lanes, 4) for pick in picks]
    return shuffle(value, order, second)


def quad_swizzle(value: Value, picks: tuple[int, int, int, int]) -> Value:
    """Like `in_quads`, for a value whose lane count is not settled. A scalar stays as it is."""
    return value if value.constant is not None else pure("quad", value.type, (value,), picks)


def transpose_quads(rows: Sequence[Value]) -> list[Value]:
    """Transpose the 4x4 matrix that four vectors hold in each group of four lanes."""
    a, b, c, d = rows
    columns = []
    for half in ((0, 4, 1, 5), (2, 6, 3, 7)):
        ab, cd = in_quads(a, half, b), in_quads(c, half, d)
        columns += [in_quads(ab, (0, 1, 4, 5), cd), in_quads(ab, (2, 3, 6, 7), cd)]
    return columns


def reduce(combine: Callable[[Value, Value], Value], value: Value) -> Value:
    """Combine all lanes into a scalar, by halves. For floats the order depends on the width."""
    while value.lanes > 1:
        value = combine(*split(value, value.lanes // 2))
    return value


def any_lane(mask: Mask) -> Mask:
    if mask.constant is not None:
        return const(mask.constant, BOOL)
    return pure("any", BOOL, (mask,), lanes=1)


def all_lanes(mask: Mask) -> Mask:
    return ~any_lane(~mask)


def keep_lanes(mask: Mask, wanted: Mask) -> Mask:
    """Return `mask & wanted`, except that a scalar mask stays one: it holds if any lane would."""
    kept = record("keep", BOOL, (mask, wanted, any_lane(wanted)), lanes=mask.lanes)
    kept.widens = True
    return kept


def to_bits(mask: Mask) -> Int:
    """Return a U32 (a U64 above 32 lanes) whose bit i is lane i."""
    return pure("to_bits", U32 if mask.lanes <= 32 else U64, (mask,), lanes=1)
