# One image for both backends: with --gpus all it uses the GPU, and without it the CPU.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
# cuda12 works with drivers from 525 on. cuda13 needs 580. Empty leaves CuPy out.
ARG EXTRA=cuda12
WORKDIR /source
COPY pyproject.toml README.md ./
COPY gpu_clustereval gpu_clustereval
RUN python3 -m venv /opt/venv && /opt/venv/bin/pip install --no-cache-dir ".[dask,h5ad${EXTRA:+,$EXTRA}]"

FROM ${BASE}
COPY --from=build /opt/venv /opt/venv
# CuPy and Numba keep what they compile in folders that any --user must be able to write, with or without a home.
RUN useradd --uid 1000 --no-create-home scorer && install -d -m 1777 /var/cache/cupy /var/cache/numba /data
ENV PATH=/opt/venv/bin:$PATH \
    CUPY_CACHE_DIR=/var/cache/cupy \
    NUMBA_CACHE_DIR=/var/cache/numba \
    MPLCONFIGDIR=/tmp/matplotlib \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
WORKDIR /data
ENTRYPOINT ["gpu-clustereval"]
CMD ["--help"]
