# Sourced by the other scripts. `prepare FOLDER EXTRAS [REQUIREMENT...]` makes a virtual environment
# that holds the project, unless one is there and up to date, and sets $bin.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "Error: $1" >&2
    exit 2
}

prepare() {
    local home="$root/$1" extras=$2 python=${PYTHON:-python3}
    shift 2
    bin="$home/bin"
    local stamp="$home/installed-${extras:-base}"
    cmp -s "$root/pyproject.toml" "$stamp" && return
    command -v "${JAVA_HOME:+$JAVA_HOME/bin/}java" >/dev/null ||
        fail "Spark needs Java 17 or later: apt install openjdk-17-jre-headless, or brew install openjdk@17."
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
        fail "mftsc-spark needs Python 3.11 or later. Install it, or set PYTHON to its path."
    echo "Setting up $home; this happens once." >&2
    [ -x "$bin/pip" ] || "$python" -m venv "$home"
    "$bin/pip" install --quiet --disable-pip-version-check --editable "$root${extras:+[$extras]}" "$@" >&2
    cp "$root/pyproject.toml" "$stamp"
}
