"""The `triton export` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from chartline.cli import options
from chartline.records.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Prepare a Triton server.")


class TritonBackendName(StrEnum):
    ONNXRUNTIME = "onnxruntime"
    PYTHON = "python"


class Device(StrEnum):
    GPU = "gpu"
    CPU = "cpu"


@app.command()
def export(
    repository: Annotated[Path, typer.Argument(envvar="CHARTLINE_TRITON_REPOSITORY", help="The repository's folder.")],
    model: options.ModelFolder = None,
    backend: Annotated[
        TritonBackendName,
        typer.Option(
            envvar="CHARTLINE_TRITON_BACKEND", help="onnxruntime for NVIDIA's image; python for `make servers`."
        ),
    ] = TritonBackendName.ONNXRUNTIME,
    device: Annotated[
        Device | None, typer.Option(envvar="CHARTLINE_TRITON_DEVICE", show_default="gpu with onnxruntime, else cpu")
    ] = None,
    instances: Annotated[
        int,
        typer.Option(envvar="CHARTLINE_TRITON_INSTANCES", min=1, help="Copies of the encoder; on a CPU, one a core."),
    ] = 1,
) -> None:
    """Add a bundle to a Triton model repository, beside any bundles that are there."""
    from chartline.inference.bundle import load_bundle
    from chartline.inference.triton_repository import export_repository

    if backend is TritonBackendName.PYTHON and device is Device.GPU:
        raise InputError("the Python back end runs on a CPU: use --backend onnxruntime for a GPU")
    gpu = backend is TritonBackendName.ONNXRUNTIME and device is not Device.CPU
    for folder in export_repository(load_bundle(model), repository, backend.value, gpu, instances):
        typer.echo(folder)
