"""`python -m tests.guarded [COUNT]` does wild work in ordinary memory, then between guard pages.

The results must be the same. COUNT adds that many random samplers and states.
"""

import faulthandler
import hashlib
import sys
from functools import partial

import numpy as np

from rasterpipe import contexts
from tests.guarded.memory import SIDES, fenced, guarding
from tests.guarded.work import WORK


def fenced_copy(side, array):
    copy = fenced(array.nbytes, side).view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def digest(work, client, more):
    with contexts.opened("rasterpipe") as ctx:
        results = [np.asarray(result).tobytes() for result in work(ctx, client, more)]
        assert ctx.error == "GL_NO_ERROR"
    assert any(map(any, results)), "nothing was drawn"
    return hashlib.sha256(b"".join(results)).hexdigest()[:16]


def main(count=0):
    faulthandler.enable()
    more = range(1000, 1000 + count)
    for work in WORK:
        ordinary = digest(work, np.copy, more)
        for side in SIDES:
            with guarding(side):
                assert digest(work, partial(fenced_copy, side), more) == ordinary, (work, side)
        print(work.__name__, ordinary, flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
