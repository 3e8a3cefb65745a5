"""Runs a bundle's graphs on a Triton server, over gRPC."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np

from chartline.inference.backend import OUTPUT, Floats, Inputs
from chartline.inference.bundle import Bundle
from chartline.inference.triton_repository import model_name
from chartline.inference.windows import BUCKET
from chartline.records.errors import InputError, OutageError

# gRPC reads these when it loads. It would log each lost connection, and hold up each fork.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype, triton_to_np_dtype

_TIMEOUT_SECONDS, _CHECK_TIMEOUT_SECONDS = 60, 10
# Enough requests at once for the server to batch them.
_IN_FLIGHT = 8
_REQUEST_AT_FAULT = ("StatusCode.INTERNAL", "StatusCode.INVALID_ARGUMENT")
_CHANNEL = [
    # Every address behind a name takes its turn, as a headless Service needs.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
]


class RequestFailedError(Exception):
    """The server answered that it could not run one request."""


class _TimedOutError(OutageError):
    """The server is away, or has a long queue."""


class TritonBackend:
    """`url` is HOST:PORT, or grpcs://HOST:PORT for TLS. It connects when it is first used."""

    def __init__(self, bundle: Bundle, url: str, timeout: float = _TIMEOUT_SECONDS) -> None:
        scheme, _, address = url.rstrip("/").rpartition("://")
        if scheme not in ("", "grpc", "grpcs") or not address.rpartition(":")[2].isdecimal():
            raise InputError("--triton takes the server's gRPC address: HOST:PORT, or grpcs://HOST:PORT for TLS")
        self._bundle, self._address, self._timeout = bundle, address, timeout
        self._client = InferenceServerClient(f"dns:///{address}", ssl=scheme == "grpcs", channel_args=_CHANNEL)
        self._pool = ThreadPoolExecutor(_IN_FLIGHT, thread_name_prefix="chartline-triton")

    def run(self, graph: str, requests: Sequence[Inputs]) -> list[Floats]:
        answers: list[Floats] = []
        with suppress(_TimedOutError):
            for answer in self._pool.map(lambda inputs: self._infer(graph, inputs, self._timeout), requests):
                answers.append(answer)
        # On a slow server our own requests hold one another up, so after a timeout the rest go one at a time.
        return answers + [self._infer(graph, inputs, self._timeout) for inputs in requests[len(answers) :]]

    def check(self, graphs: Sequence[str]) -> None:
        """Run a small request on each graph, since a broken server can call itself ready. Raises OutageError."""
        for graph in graphs:
            try:
                self._infer(graph, self._blank_inputs(graph), min(self._timeout, _CHECK_TIMEOUT_SECONDS))
            except RequestFailedError as error:
                raise OutageError(str(error)) from None

    def describe(self) -> tuple[str, set[str]]:
        """The server's version, and the hashes of the bundles whose models are all ready. Raises OutageError."""
        try:
            version = self._client.get_server_metadata(client_timeout=_CHECK_TIMEOUT_SECONDS).version
            models = self._client.get_model_repository_index(client_timeout=_CHECK_TIMEOUT_SECONDS).models
        except InferenceServerException as error:
            reason = str(error.status()).removeprefix("StatusCode.")
            raise OutageError(f"Triton at {self._address} does not answer ({reason})") from None
        ours = [(model.name.rpartition("_")[2], model.state) for model in models if model.name.startswith("chartline_")]
        return version, {bundle for bundle, _ in ours} - {bundle for bundle, state in ours if state != "READY"}

    def _blank_inputs(self, graph: str) -> Inputs:
        with self._translated_errors(graph):
            name = model_name(self._bundle, graph)
            metadata = self._client.get_model_metadata(name, client_timeout=_CHECK_TIMEOUT_SECONDS)
        shapes = {
            each.name: [1, *(BUCKET if size < 0 else size for size in each.shape[1:])] for each in metadata.inputs
        }
        return {each.name: np.zeros(shapes[each.name], triton_to_np_dtype(each.datatype)) for each in metadata.inputs}

    def _infer(self, graph: str, inputs: Inputs, timeout: float) -> Floats:
        tensors = [
            InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array)
            for name, array in inputs.items()
        ]
        with self._translated_errors(graph):
            result = self._client.infer(model_name(self._bundle, graph), tensors, client_timeout=timeout)
        scores: Floats | None = result.as_numpy(OUTPUT)
        if scores is None or not any(result.get_response().raw_output_contents):
            raise RequestFailedError(f"Triton at {self._address} gives empty tensors: its Python needs numpy<2")
        # The stages may write to what they are given.
        return scores.copy()

    def _is_serving(self) -> bool:
        """A server that is starting or stopping knows none of its models."""
        try:
            return bool(self._client.is_server_ready(client_timeout=_CHECK_TIMEOUT_SECONDS))
        except InferenceServerException:
            return False

    @contextmanager
    def _translated_errors(self, graph: str) -> Iterator[None]:
        try:
            yield
        except InferenceServerException as error:
            server, name, status = f"Triton at {self._address}", model_name(self._bundle, graph), str(error.status())
            if "unknown model" in error.message() and self._is_serving():
                raise OutageError(
                    f"{server} lacks the bundle {self._bundle.hash} (the model {name}): "
                    "add it to the server's repository with `chartline triton export`"
                ) from None
            reason = status.removeprefix("StatusCode.")
            if status in _REQUEST_AT_FAULT:
                raise RequestFailedError(f"{server} failed to run {name} ({reason})") from None
            kind = _TimedOutError if reason == "DEADLINE_EXCEEDED" else OutageError
            raise kind(f"{server} does not answer ({reason})") from None
