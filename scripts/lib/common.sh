# shellcheck shell=bash
# What every script starts with: strict mode, the root of the checkout, errors and privileges.

set -euo pipefail

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd -P)
# Debian leaves these out for ordinary users and after a plain `su`.
PATH=$PATH:/usr/sbin:/sbin

# Debian's own Python, the one that sees the packages we install, whatever PATH and PYTHONPATH say.
# -B keeps bytecode out of the tree.
# shellcheck disable=SC2034
python=(/usr/bin/python3 -E -s -B)

# die CAUSE [REMEDY...]
die() {
    printf '%s\n' "${0##*/}: $1" "${@:2}" >&2
    exit 1
}

# A script's opening comment is its help.
usage() { sed -n '2,/^$/s/^# \?//p' "$root/scripts/${0##*/}"; }

wrong_usage() {
    printf '%s\n\n%s\n' "${0##*/}: $1" "$(usage)" >&2
    exit 2
}

heading() { printf '\n== %s\n' "$*"; }

# await SECONDS COMMAND...: retries the command until it succeeds or the time is up.
await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

can_be_root() { ((EUID == 0)) || { command -v sudo >/dev/null && sudo true; }; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo -- "$@"; fi
}
