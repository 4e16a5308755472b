import pytest

from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.models.endpoint import Endpoint
from rag_eval_pipeline.settings.endpoints import EndpointSettings
from testbed.model_server import ModelServer
from testbed.shop import Shop


@pytest.fixture
def server():
    with ModelServer(lambda request: "Forty euros.") as server:
        yield server


@pytest.fixture
def endpoint(tmp_path, server):
    root = Shop(tmp_path / "shop", size=1).root

    def make(meter=None, **settings):
        workspace = Engine.open(root, meter=meter).workspace
        return Endpoint(EndpointSettings(**server.settings(**settings)), workspace, "judge")

    return make
