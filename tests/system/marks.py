"""Reasons to skip a test that several files share."""

import pytest
from harness import SANITIZED

only_plain_build = pytest.mark.skipif(SANITIZED, reason="the arithmetic is the same in every build")
