"""Reasons to skip a test that several files share."""

import pytest
from harness import SANITIZED

only_plain_build = pytest.mark.skipif(SANITIZED, reason="the arithmetic is the same in every build")
loads_library = pytest.mark.skipif(SANITIZED, reason="Python cannot load a sanitized library")
