# shellcheck shell=bash
# Sourced by the other scripts: where things are, and which route provides the dependencies.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
if [[ ${ROUTE:-} == qgis ]]; then
    conda_env=$root/build/env-qgis conda_file=$root/environment-qgis.yml
else
    conda_env=$root/build/env conda_file=$root/environment.yml
fi

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

conda_tool() {
    local tool
    for tool in micromamba mamba conda; do
        have $tool && echo $tool && return
    done
}

# Prints $ROUTE if it is set, else the best route that this machine allows.
chosen_route() {
    case ${ROUTE:-} in
    conda | apt | qgis) echo "$ROUTE" ;;
    '')
        if conda_tool >/dev/null; then
            echo conda
        elif have apt-get; then
            echo apt
        else
            die "GeoEnc's set-up needs micromamba, mamba, conda or apt-get, and found none." \
                "Install one of them, or install a C and C++ compiler, CMake 3.18+, pkg-config," \
                "GDAL 3.6+ and json-c with their headers, and build with:" \
                "    cmake -S . -B build/plain && cmake --build build/plain"
        fi
        ;;
    *) die "ROUTE must be conda, apt or qgis, not '$ROUTE'." ;;
    esac
}
