# docker compose -f docker/compose.yaml run --rm gpu doctor
# DATA is the folder that the command reads, and writes its reports to. A relative path counts from this file.
# RUN_AS is the user who may write there, such as $(id -u):$(id -g).
name: gpu-clustereval

x-common: &common
  volumes:
    - ${DATA:-../examples}:/data
  user: ${RUN_AS:-1000}
  network_mode: none
  command: [doctor]

services:
  gpu:
    <<: *common
    image: gpu-clustereval
    pull_policy: build
    build:
      context: ..
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

  # The small image, without CuPy and CUDA.
  cpu:
    <<: *common
    image: gpu-clustereval:cpu
    pull_policy: build
    build:
      context: ..
      args:
        EXTRA: ""
