import threading

import numpy as np

from rasterpipe.images import encode_png


def test_a_png_has_the_same_bytes_on_every_thread():
    """Each thread stays alive, so that the next has its stack at another address."""
    pictures = [np.full((12, 16, 4), (red, 244, 64, 255), np.uint8) for red in range(256)]
    results, encoded, finished = set(), threading.Semaphore(0), threading.Event()

    def encode():
        results.add(tuple(map(encode_png, pictures)))
        encoded.release()
        finished.wait(60)

    for _ in range(60):
        threading.Thread(target=encode).start()
        assert encoded.acquire(timeout=60)
    finished.set()
    assert len(results) == 1
