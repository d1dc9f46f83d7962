#!/usr/bin/env bash
# Runs edge as a Pi with Bookworm would, under qemu. It proves results and code generation, never speed.
#
#     scripts/aarch64.sh WORK [setup|kernels|labels|neon] [DATA...]
#
# WORK keeps the arm64 system and the compiled kernels between runs. Without a step, all four run.
# Each DATA holds train/ and test/, and takes the place of the generated pictures in `labels`.
set -euo pipefail
[[ $# -ge 1 && $1 != -* ]] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
checkout=$(realpath "$(dirname "$0")/..")
work=$(realpath -m "$1")
step=${2:-all}
data=("${@:3}")
host_python=${PYTHON:-$checkout/.venv/bin/python}
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
export PYTHONPATH=$checkout OPENBLAS_NUM_THREADS=1

for needed in qemu-aarch64-static apt-get "$keyring" "$host_python"; do
    [[ -e $needed ]] || command -v "$needed" > /dev/null ||
        { echo "$needed is missing: apt install qemu-user-static debian-archive-keyring, and run make lint" >&2; exit 1; }
done

unpack_bookworm() {
    local apt=$work/apt
    mkdir -p "$apt"/{lists,archives}/partial "$apt/empty"
    touch "$apt/status"
    echo "deb [signed-by=$keyring] http://deb.debian.org/debian bookworm main" > "$apt/sources.list"
    local private=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::Etc::SourceList="$apt/sources.list" -o Dir::Etc::SourceParts="$apt/empty"
        -o Dir::State="$apt" -o Dir::State::status="$apt/status" -o Dir::Cache="$apt")
    apt-get "${private[@]}" update
    apt-get "${private[@]}" install --yes --download-only --no-install-recommends python3 python3-numpy libstdc++6 libgomp1
    for package in "$apt"/archives/*.deb; do dpkg -x "$package" "$work/root"; done
}

setup() {
    [[ -e $work/unpacked ]] || { unpack_bookworm; touch "$work/unpacked"; }
    # As on a Pi: numpy is the system's, and the rest is the newest that goes with it.
    local system=$work/root/usr/lib/python3/dist-packages libraries=$work/root/usr/lib/aarch64-linux-gnu
    local uv=("$host_python" -m uv --quiet pip) target=(--python-version 3.11 --python-platform aarch64-manylinux_2_36)
    basename "$system"/numpy-*.egg-info .egg-info | sed 's/-/==/' > "$work/numpy.txt"
    printf '%s\n' pytest hypothesis scikit-image > "$work/testing.txt"
    "${uv[@]}" compile "${target[@]}" "$checkout/pyproject.toml" "$work/testing.txt" --constraint "$work/numpy.txt" \
        --only-binary :all: --no-emit-package numpy --output-file "$work/wheels.txt"
    "${uv[@]}" install "${target[@]}" --python "$host_python" --target "$work/site" --no-deps --compile-bytecode -r "$work/wheels.txt"

    # -0 makes this file sys.executable, so that child processes are emulated too.
    {
        echo '#!/usr/bin/env bash'
        printf 'export PYTHONHOME=%q PYTHONPATH=%q:$PYTHONPATH\n' "$work/root/usr" "$work/site:$system"
        printf 'export NUMBA_CPU_NAME=${NUMBA_CPU_NAME:-cortex-a72} NUMBA_CPU_FEATURES=\n'
        printf 'export NUMBA_CACHE_DIR=${NUMBA_CACHE_DIR:-%q}\n' "$work/numba"
        printf 'unset PYTHONDONTWRITEBYTECODE\n'
        printf 'exec qemu-aarch64-static -cpu $NUMBA_CPU_NAME -L %q -E LD_LIBRARY_PATH=%q -0 "$0" %q "$@"\n' \
            "$work/root" "$libraries/blas:$libraries/lapack" "$work/root/usr/bin/python3.11"
    } > "$work/python"
    chmod +x "$work/python"
    "$work/python" -c 'import platform, cv2, numba, numpy
print(platform.machine(), "Python", platform.python_version(), *(f"{m.__name__} {m.__version__}" for m in (numpy, numba, cv2)))'
}

# Bounds checks would stop the vectoriser, and its loops are what a Pi runs.
kernels() { (cd "$checkout" && NUMBA_BOUNDSCHECK=0 "$work/python" -m pytest -q -p no:cacheprovider tests/kernels); }
labels() { "$host_python" "$checkout/scripts/aarch64_labels.py" "$work/python" "$work/labels" "${data[@]}"; }
neon() { "$host_python" "$checkout/scripts/aarch64_neon.py" --compile-with "$work/python"; }

case $step in
    all) setup; kernels; labels; neon ;;
    setup) setup ;;
    kernels | labels | neon) [[ -x $work/python ]] || setup; "$step" ;;
    *) echo "$step is no step: choose setup, kernels, labels or neon" >&2; exit 2 ;;
esac
