import itertools
import threading

import pytest

import cosmofast as cf
from cosmofast._support import batches


@pytest.mark.parametrize("mapper", [batches.parallel_map, batches.batch_map])
@pytest.mark.parametrize("threads", [1, 3])
def test_order_is_kept_and_little_is_read_ahead(mapper, threads):
    cf.set_num_threads(threads)
    for count in (0, 1, 2, 7, 2000):
        assert list(mapper(str, range(count))) == list(map(str, range(count)))
    endless = itertools.count()
    assert list(itertools.islice(mapper(abs, endless), 50)) == list(range(50))
    assert next(endless) < 80


def test_a_pools_threads_start_no_more():
    cf.set_num_threads(3)
    seen = set(batches.parallel_map(lambda _: (cf.get_num_threads(), threading.current_thread()), range(9)))
    assert {count for count, _ in seen} == {1}
    assert threading.current_thread() not in {thread for _, thread in seen}


def test_one_item_starts_no_pool():
    cf.set_num_threads(3)
    assert list(batches.parallel_map(lambda _: threading.current_thread(), [0])) == [
        threading.current_thread()
    ]
