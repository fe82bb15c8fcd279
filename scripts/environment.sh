# Sourced by the other scripts. `prepare FOLDER EXTRAS [REQUIREMENT...]` makes a virtual environment
# that holds the project, unless one is there and up to date, and sets $bin.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

fail() {
    echo "Error: $1" >&2
    exit 2
}

is_supported() {
    "$1" -c 'import sys; sys.exit(not (3, 12) <= sys.version_info < (3, 15))' 2>/dev/null
}

prepare() {
    local home="$root/$1" extras=$2 wanted python
    shift 2
    bin="$home/bin"
    local stamp="$home/installed-${extras:-base}"
    cmp -s "$root/pyproject.toml" "$stamp" && return
    command -v "${JAVA_HOME:+$JAVA_HOME/bin/}java" >/dev/null ||
        fail "Spark needs Java 17 or later: apt install openjdk-17-jre-headless, or brew install openjdk@17."
    echo "Setting up $home; this happens once." >&2
    if ! { [ -x "$bin/pip" ] && is_supported "$bin/python"; }; then
        wanted=$(<"$root/.python-version")
        python=${PYTHON:-$(is_supported "python$wanted" && echo "python$wanted" || echo python3)}
        is_supported "$python" ||
            fail "mftsc-spark needs Python 3.12 to $wanted. Install $wanted, or set PYTHON to its path."
        "$python" -m venv --clear "$home"
    fi
    "$bin/pip" install --quiet --disable-pip-version-check --editable "$root${extras:+[$extras]}" "$@" >&2
    cp "$root/pyproject.toml" "$stamp"
}
