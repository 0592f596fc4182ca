import gc
import threading
import time
from contextlib import closing
from itertools import islice

import pytest

from facetruth import tasks


def test_work_gives_way_to_an_urgent_thread_but_not_for_ever(monkeypatch):
    def work():
        worker = threading.Thread(target=tasks.give_way)
        worker.start()
        return worker

    monkeypatch.setattr(tasks, "_LONGEST_URGENCY", 60)
    with tasks.urgently():
        tasks.give_way()  # the urgent thread itself goes on
        worker = work()
        worker.join(0.05)
        assert worker.is_alive()
    worker.join(10)
    assert not worker.is_alive()
    monkeypatch.setattr(tasks, "_LONGEST_URGENCY", 0.01)
    with tasks.urgently():
        worker = work()
        worker.join(10)
        assert not worker.is_alive()


def test_an_urgent_thread_stays_so_when_another_has_been_urgent_meanwhile(monkeypatch):
    monkeypatch.setattr(tasks.time, "sleep", lambda seconds: pytest.fail("it gave way"))
    with tasks.urgently():
        other = threading.Thread(target=tasks.urgently()(tasks.give_way))
        other.start()
        other.join()
        tasks.give_way()
    tasks.give_way()


def test_parallel_work_comes_in_order_and_draws_few_items_ahead():
    items = iter(range(1000))
    with closing(tasks.in_parallel(lambda n: time.sleep(-n % 3 / 500) or n, items, 2)) as results:
        assert list(islice(results, 20)) == list(range(20))
    assert next(items) < 30
    with pytest.raises(ZeroDivisionError):
        list(tasks.in_parallel(lambda n: 1 / n, [1, 0, 1], 2))


def test_the_collector_runs_again_after_a_large_job():
    with tasks.collector_paused():
        made = [[n] for n in range(200_000)]
        assert not gc.isenabled()
    tasks.let_go(made, counts := dict.fromkeys(range(9)))
    assert (gc.isenabled(), gc.get_freeze_count(), made, counts) == (True, 0, [], {})
