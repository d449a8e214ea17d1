import warnings

import pytest


@pytest.mark.xfail(strict=True)
def test_a_passes_unexpectedly():
    pass


@pytest.mark.filterwarnings("error")
def test_b_warns():
    warnings.warn("an old way", DeprecationWarning, stacklevel=1)


def test_c_is_sound():
    pass
