import pytest

from rag_eval_pipeline_tests.support.service import Service


@pytest.fixture
def service():
    with Service() as service:
        yield service
