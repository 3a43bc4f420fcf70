# Sourced by the scripts beside it: gives $root, a $work folder that is removed on exit, and
# $work/source, a copy of the checkout without build products.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1
unset PYTHONPATH

# Shows a command's output only if it fails.
quietly() {
    "$@" >"$work/log" 2>&1 || { cat "$work/log"; return 1; }
}

mkdir "$work/source"
(cd "$root" && git ls-files --cached --others --exclude-standard -z |
    tar --null --ignore-failed-read --files-from - -cf -) | tar -xf - -C "$work/source"
cd "$work"
