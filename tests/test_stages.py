import time

import pytest

from mftsc_spark.stages import head_start


def test_a_head_start_that_fails_stops_quietly():
    done = []
    with head_start(lambda: done.append("first"), lambda: 1 / 0, lambda: done.append("third")):
        pass
    assert done == ["first"]


def test_an_error_waits_for_the_head_start():
    done = []
    with pytest.raises(KeyError), head_start(lambda: time.sleep(0.05), lambda: done.append("step")):
        raise KeyError
    assert done == ["step"]
