#!/usr/bin/env bash
# Builds the Dockerfile and runs the image without a Docker engine, a registry or a GPU.
# Needs root, buildah and debootstrap. Usage: check-image.sh [cuda12 | cuda13 | ""]
# Further arguments go to `buildah build`, for example a --volume with pip's settings.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
extra=${1-cuda12}
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT
buildah=(buildah --root "$work/store" --runroot "$work/run" --storage-driver vfs)

# Debian with its own Python takes the place of python:slim.
debootstrap --variant=minbase --include=python3-minimal,python3-venv,ca-certificates \
    bookworm "$work/rootfs" >"$work/debootstrap.log"
base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add -q "$base" "$work/rootfs" /
"${buildah[@]}" commit -q "$base" localhost/base
"${buildah[@]}" build -q --isolation chroot --pull-never --build-arg BASE=localhost/base \
    --build-arg EXTRA="$extra" "${@:2}" -t localhost/app "$project"

container=$("${buildah[@]}" from --pull-never localhost/app)
entry_point=$("${buildah[@]}" inspect --type image --format '{{index .OCIv1.Config.Entrypoint 0}}' localhost/app)
install -D -m 644 "$project/examples/wine.csv" "$project/tests/emulation/nvrtc.py" -t "$work/data"
chmod 755 "$work" "$work/data"

# expect TEXT COMMAND...: runs it in the image as $user, and looks for TEXT in its output.
expect() {
    local output
    output=$("${buildah[@]}" run --isolation chroot --volume "$work/data:/data:ro" ${user:+--user "$user"} \
        "$container" -- "${@:2}" 2>&1 | tr -d '\0') || { echo "$output" && return 1; }
    grep -F -m 1 -- "$1" <<<"$output" || { echo "No '$1' in: $output" && return 1; }
}

large_job='import numpy, gpu_clustereval as ce
print(ce.evaluate(numpy.random.rand(20000, 30), numpy.arange(20000) % 3, metric="chebyshev").plan)'

for user in "" 12345; do
    echo "As ${user:-its own user}:"
    expect "uid=${user:-1000}" id
    expect 0.200083 "$entry_point" score wine.csv --labels cultivar
    expect "Backend: numpy, because no GPU works" "$entry_point" doctor
    expect "--gpus all" "$entry_point" doctor
    expect "with compiled loops" env "NUMBA_CACHE_DIR=/var/cache/numba/${user:-own}" python -c "$large_job"
    if [ -n "$extra" ]; then
        expect " kernels" python nvrtc.py 90 "/var/cache/cupy/kernels$user.cubin"
    fi
done
echo "Size: $(du -sm "$("${buildah[@]}" mount "$container")" | cut -f 1) MiB unpacked"
