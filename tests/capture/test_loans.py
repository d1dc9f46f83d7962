import mmap
from functools import partial

from edge.capture.camera.loans import Loans


def test_a_buffer_goes_back_once_when_its_last_view_is_gone():
    loans, memory, returned = Loans(5), mmap.mmap(-1, 12), []
    corner, other, spare = (loans.lend(memory, (3, 4), partial(returned.append, name))[1:, 1:] for name in "abc")
    memory[5] = 7
    loans.collect()
    assert (corner[0, 0], other[0, 0], spare[0, 0], returned) == (7, 7, 0, ["c"])  # the third is a copy
    del corner
    loans.collect()
    assert returned == ["c", "a"]
    loans.end()
    del other
    assert returned == ["c", "a", "b"]
