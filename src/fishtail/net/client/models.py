"""The models that a server sends, as files that a view can draw."""

from fishtail.common.errors import NetError
from fishtail.level.importers.gltf.received import model_file, model_name
from fishtail.net.protocol import messages

_DEFLATE_OVERHEAD = 2**16


class ReceivedModels:
    def __init__(self) -> None:
        self.paths: dict[str, str] = {}  # by name
        self._arriving, self._size = bytearray(), 0

    def receive(self, part: bytes, is_last: bool) -> None:
        self._arriving += part
        self._check_size(len(self._arriving) - _DEFLATE_OVERHEAD)
        if not is_last:
            return
        model = messages.inflated(bytes(self._arriving), "model", messages.MAX_MODEL_BYTES)
        self._check_size(len(model))
        self._arriving, self._size = bytearray(), self._size + len(model)
        self.paths[model_name(model)] = model_file(model, "a model")

    def _check_size(self, more: int) -> None:
        if self._size + more > messages.MAX_MODEL_BYTES:
            raise NetError(f"its models pass the limit of {messages.MAX_MODEL_BYTES >> 20} MiB")
