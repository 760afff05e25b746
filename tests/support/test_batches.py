import itertools
import threading

import pytest

import cosmofast as cf
from cosmofast._support import batches


@pytest.mark.parametrize("mapper", [batches.parallel_map, batches.image_map, batches.batch_map])
@pytest.mark.parametrize("threads", [1, 3])
def test_order_is_kept_and_little_is_read_ahead(mapper, threads):
    cf.set_num_threads(threads)
    for count in (0, 1, 2, 7, 2000):
        assert list(mapper(str, range(count))) == list(map(str, range(count)))
    endless = itertools.count()
    assert list(itertools.islice(mapper(abs, endless), 50)) == list(range(50))
    assert next(endless) < 70


@pytest.mark.parametrize(("rates", "chosen"), [([10, 9], 1), ([10, 19, 20], 2), ([10, 19, 37, 50], 6)])
def test_threads_are_doubled_while_that_helps(monkeypatch, rates, chosen):
    def trial(function, items, threads):
        yield from ()
        return rates[[1, 2, 4, 6].index(threads)]

    cf.set_num_threads(6)
    monkeypatch.setattr(batches, "_trial", trial)
    monkeypatch.setattr(batches, "parallel_map", lambda function, items, threads: [threads for _ in items])
    assert list(batches.image_map(str, range(3))) == ["0", chosen, chosen]


def test_a_pools_threads_start_no_more():
    cf.set_num_threads(3)
    seen = set(batches.parallel_map(lambda _: (cf.get_num_threads(), threading.current_thread()), range(9)))
    assert {count for count, _ in seen} == {1}
    assert threading.current_thread() not in {thread for _, thread in seen}
