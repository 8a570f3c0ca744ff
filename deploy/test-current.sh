#!/usr/bin/env bash
# Runs the system tests on conda-forge's current librdkafka and on Valkey. It is no part of
# ./dev test. It needs micromamba and a built tree; its arguments go to pytest.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "$0")")")
prefix=${DEV_CONDA_PREFIX:-$root/build-current}
if [[ ! -x $prefix/bin/valkey-server ]]; then
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge \
        librdkafka valkey-server
fi

# librdkafka keeps its ABI, so the same program runs on the newer one. `run` looks for
# redis-server on its PATH, and finds Valkey. Tests expect the program in its build folder.
program=$root/build/tillmark-current
mkdir -p "$prefix/shims"
ln -sf "$prefix/bin/valkey-server" "$prefix/shims/redis-server"
printf '#!/usr/bin/env bash\nPATH=%q LD_PRELOAD=%q exec %q "$@"\n' \
    "$prefix/shims:$PATH" "$prefix/lib/librdkafka.so.1" "$root/build/tillmark" >"$program"
chmod +x "$program"

basename --suffix=.json "$prefix"/conda-meta/{librdkafka,valkey-server}-*.json
cd "$root"
unset DEV_SERVICES
TILLMARK_BIN=$program DEV_REDIS_SERVER=$prefix/bin/valkey-server \
    exec ./dev python -m pytest "$@"
