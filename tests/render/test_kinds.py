"""Every kind of run has a view."""

from typing import get_args
from unittest.mock import Mock

import pytest

from benchsite.records.run import RunKind
from benchsite.render.views.kinds import KindView, view_for


@pytest.mark.parametrize("kind", get_args(RunKind))
def test_every_kind_of_run_has_a_view(kind):
    assert isinstance(view_for(Mock(kind=kind)), KindView)
