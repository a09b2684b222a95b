"""What we assume of libraries beyond their public interfaces. Run these before raising a version bound."""

import inspect
import warnings
from importlib import import_module

import pytest
import torch
from django.core.handlers.asgi import ASGIHandler
from kombu import Connection

from corpora.models import Player
from detectors.neural.int8 import Int8Linear
from tileattack.web.daphne import BoundedServer

# Each of our classes, and the methods of a library's class that it replaces.
OVERRIDES = {
    "tileattack.embedded.broker.Channel": ["_put"],
    "tileattack.embedded.channel_layer.LocalChannelLayer": ["_clean_expired"],
    "tileattack.web.bodies.BoundedRequest": ["gotLength", "handleContentChunk", "requestReceived", "finish"],
    "tileattack.web.daphne.BoundedServer": ["handle_reply", "kill_all_applications"],
    "tileattack.web.daphne.BoundedSocket": ["onMessage", "sendMessage"],
    "tileattack.web.pages.Pages": ["run_get_response"],
    "tileattack.workers.Scheduler": ["tick"],
    "game.sockets.consumer.PlayConsumer": ["__call__", "dispatch"],
}


@pytest.mark.parametrize("path", OVERRIDES)
def test_each_method_that_we_replace_still_exists(path):
    module, _, name = path.rpartition(".")
    ours = getattr(import_module(module), name)
    for method in OVERRIDES[path]:
        theirs = getattr(ours.__base__, method)
        assert inspect.iscoroutinefunction(theirs) == inspect.iscoroutinefunction(vars(ours)[method])


def test_daphne_takes_our_limits_and_keeps_the_state_that_we_read():
    assert BoundedServer(application=None).websocket_max_message_size == 16 * 1024
    source = inspect.getsource(import_module("daphne.server")) + inspect.getsource(
        import_module("daphne.ws_protocol")
    )
    for name in (
        "self.ws_factory",
        "self.http_factory",
        "application_instance",
        "self.last_ping",
        "self.application_queue",
    ):
        assert name in source


def test_kombu_reads_the_messages_that_we_write(tmp_path):
    folders = {
        "data_folder_in": tmp_path,
        "data_folder_out": tmp_path,
        "control_folder": tmp_path / "control",
    }
    options = {name: str(folder) for name, folder in folders.items()}
    with Connection(transport="tileattack.embedded.broker:Transport", transport_options=options) as broker:
        queue = broker.SimpleQueue("jobs")
        for number in range(3):
            queue.put(number)
        assert [queue.get(timeout=5).payload for _ in range(3)] == [0, 1, 2]


def test_django_asks_for_each_response_where_we_answer_and_marks_unsaved_rows():
    assert "self.run_get_response(request)" in inspect.getsource(ASGIHandler.handle)
    assert Player()._state.adding is True


def test_torch_multiplies_in_int8_and_warns_of_nothing_but_deprecation():
    torch.manual_seed(0)
    layer, inputs = torch.nn.Linear(64, 8), torch.randn(5, 64)
    with warnings.catch_warnings(action="error"), torch.no_grad():
        quantised = Int8Linear(layer, inputs.abs().amax(0))
        assert quantised.product[0].weight().dtype == torch.qint8
        assert torch.allclose(quantised(inputs), layer(inputs), atol=0.05)
