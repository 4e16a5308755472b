import pytest

from testbed.service import Service


@pytest.fixture
def service():
    with Service() as service:
        yield service
