#!/usr/bin/env bash
# Installs what the system tests need, on Debian and as root. Each area has its own script in setup/.
# Usage: setup.sh [AREA] [system|vm]
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/../.."

export TOOLS="${SLIPWAY_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/slipway-test}"
mkdir -p "$TOOLS"

debian_packages() {
  if ! dpkg -s "$@" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq --no-install-recommends "$@"
  fi
}

# conda_packages NAME SPEC...: puts the programs in $TOOLS/NAME/bin.
conda_packages() {
  local prefix="$TOOLS/$1"
  shift
  if [ "$(cat "$prefix/.specs" 2>/dev/null)" != "$*" ]; then
    rm -rf "$prefix"
    micromamba create -y -q -p "$prefix" -c conda-forge "$@"
    echo "$*" >"$prefix/.specs"
  fi
}
export -f debian_packages conda_packages

for script in test/${2:-system}/setup/${1:-*}.sh; do
  bash -euo pipefail "$script"
done
