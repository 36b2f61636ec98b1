# From the repository's root: docker build -f deploy/Dockerfile -t stormgpu .
FROM docker.io/library/python:3.13.7-slim
COPY pyproject.toml README.md /src/
COPY stormgpu /src/stormgpu
COPY analysis /src/analysis
COPY faults /src/faults
COPY profiles /src/profiles
RUN pip install --no-cache-dir /src && rm -r /src
USER 65534
ENTRYPOINT ["stormgpu"]
