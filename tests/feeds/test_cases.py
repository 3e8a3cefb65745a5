import pytest

from tests.feeds.cases import CASES
from tests.feeds.support import deliver, emptied, shown, views


@pytest.mark.parametrize("name", CASES)
def test_in_order_sent_again_and_backwards(scratch, name):
    messages, expected = CASES[name]
    deliver(scratch, *messages)
    assert shown(scratch) == expected
    first = views(scratch)
    deliver(scratch, *reversed(messages))
    assert views(scratch) == first
    deliver(emptied(scratch), *reversed(messages))
    assert views(scratch) == first
