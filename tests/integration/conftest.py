from contextlib import ExitStack

import pytest

from docflow.aws import batches
from docflow.decoding.supervisor import Supervisor
from tests.support.deployment import deployed


@pytest.fixture(scope="session")
def supervisor():
    supervisor = Supervisor()
    yield supervisor
    supervisor.close()


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(batches, "_LONGEST_PAUSE", 0)


@pytest.fixture
def deploy(supervisor, tmp_path):
    """Takes the template's parameters."""
    with ExitStack() as cleanup:
        yield lambda **parameters: cleanup.enter_context(
            deployed(supervisor, tmp_path, **parameters)
        )


@pytest.fixture
def stack(deploy):
    return deploy()
