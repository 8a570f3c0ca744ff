# ./dev fuzz and ./dev tsan: the checks that take too long for every change.

# fuzz [SECONDS] [NAME...]. What libFuzzer learns stays in build-fuzz/corpus for the next run.
fuzz() {
    local seconds=60 name failed=() work=$root/build-fuzz seeds=$root/tests/fuzz/corpus
    if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
        seconds=$1
        shift
    fi
    (($#)) || set -- batches messages bodies files values
    for name in "$@"; do
        [[ -d $seeds/$name ]] ||
            refuse "no fuzz target named $name; there are batches, messages, bodies, files and values"
    done
    need_packages build fuzz
    mkdir -p "$work"
    (
        flock 9
        cmake -S "$root" -B "$work" -G Ninja --log-level=WARNING -DCMAKE_C_COMPILER=clang \
            -DCMAKE_C_FLAGS='-O1 -g1 -fsanitize=address,undefined' \
            -DTILLMARK_SANITIZE=fuzzer-no-link -DTILLMARK_TESTS=ON >/dev/null
        ninja -C "$work" --quiet "${@/#/fuzz_}"
    ) 9>"$work/dev.lock"
    for name in "$@"; do
        say "fuzzing $name for $seconds s; the log is $work/$name.log"
        mkdir -p "$work/corpus/$name"
        # GLib's own allocator would hide its blocks from ASan.
        G_SLICE=always-malloc G_DEBUG=fatal-criticals UBSAN_OPTIONS=print_stacktrace=1 \
            "$work/fuzz_$name" "-max_total_time=$seconds" -max_len=4096 -timeout=30 \
            -malloc_limit_mb=256 -close_fd_mask=2 "-artifact_prefix=$work/$name-" \
            "$work/corpus/$name" "$seeds/$name" >"$work/$name.log" 2>&1 || failed+=("$name")
        tail -n 1 "$work/$name.log"
    done
    ((${#failed[@]} == 0)) || fail "fuzzing found a fault in: ${failed[*]}"
}

# A role that a test kills has no exit status to fail with, so the reports are kept as files.
tsan() {
    local reports=$root/build-tsan/reports status=0
    need_packages build services python test
    need_kafka
    need_python
    configure_with_tests tsan
    ninja -C "$root/build-tsan" --quiet tillmark till-example
    rm -rf "$reports"
    mkdir "$reports"
    cd "$root" || exit
    (($#)) || set -- -k '(gateway or pipeline or scaling or monitoring or simulate or demo) and not dev_up'
    TILLMARK_BIN=$root/build-tsan/tillmark G_SLICE=always-malloc \
        TSAN_OPTIONS="log_path=$reports/tsan exitcode=0 suppressions=$root/tests/tsan/suppressions.txt" \
        "$venv/bin/python" -m pytest "$@" || status=$?
    ! grep -rh '^SUMMARY' "$reports" || fail "ThreadSanitizer's reports are in $reports"
    return "$status"
}
