# From the repository's root:
#   docker build -f deploy/Dockerfile -t chartline:0.1.0 .                           every role of Chartline
#   docker build -f deploy/Dockerfile -t chartline-triton:0.1.0 --target triton .    Triton for a CPU

FROM python:3.11.14-slim-bookworm AS base
RUN useradd --uid 10001 --user-group --no-create-home chartline && install -d -o chartline -g chartline /models

FROM base AS installer
WORKDIR /src
ENV UV_SYSTEM_CERTS=1
RUN python -m venv /opt/uv && /opt/uv/bin/pip install uv==0.13.15
COPY requirements.lock ./

# NVIDIA's own server, out of its PyTriton wheel: a few hundred MB, where its image has many GB of GPU libraries.
# It gets Chartline's version of ONNX Runtime, and so gives the same results. Its Python back end needs numpy 1.
FROM installer AS triton-build
RUN python -m venv --without-pip /opt/triton \
    && grep -E '^(onnxruntime|flatbuffers|packaging|protobuf)==' requirements.lock > triton.lock \
    && /opt/uv/bin/uv pip install --python /opt/triton --compile-bytecode --requirement triton.lock numpy==1.26.4 \
    && /opt/uv/bin/uv pip install --python /opt/triton --no-deps --target /opt/triton/wheel nvidia-pytriton==0.7.0 \
    && ln -s /opt/triton/wheel/pytriton/tritonserver /opt/tritonserver \
    && cp /opt/tritonserver/python_backend_stubs/3.11/triton_python_backend_stub /opt/tritonserver/backends/python/

FROM base AS triton
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 && rm -rf /var/lib/apt/lists/* \
    && ln -s /opt/triton/wheel/pytriton/tritonserver /opt/tritonserver
COPY --from=triton-build /opt/triton /opt/triton
ENV PATH=/opt/triton/bin:/opt/tritonserver/bin:$PATH LD_LIBRARY_PATH=/usr/local/lib OPENBLAS_NUM_THREADS=1
USER 10001:10001
ENTRYPOINT ["tritonserver"]

FROM installer AS chartline-build
COPY LICENSE README.md pyproject.toml ./
COPY schemas schemas
COPY services services
# The file system is read-only later, so what is not compiled now would be compiled at each start.
RUN python -m venv --without-pip /opt/chartline \
    && /opt/uv/bin/uv pip install --python /opt/chartline --compile-bytecode --constraint requirements.lock .

FROM base AS chartline
COPY --from=chartline-build /opt/chartline /opt/chartline
ENV PATH=/opt/chartline/bin:$PATH OPENBLAS_NUM_THREADS=1
USER 10001:10001
ENTRYPOINT ["chartline"]
