# Building with the CMake presets, and the order of the tests.

program=$root/build/tillmark

# The program alone, which needs no test library. It is silent when there is nothing to do.
build_program() {
    need_packages build
    mkdir -p "$root/build"
    (
        flock 9
        cd "$root" || exit
        if [[ ! -e build/build.ninja ]]; then
            say "building build/tillmark"
            cmake --preset release --log-level=WARNING >/dev/null
        fi
        ninja -C build --quiet tillmark | sed '/^ninja: no work to do/d'
    ) >&2 </dev/null 9>"$root/build/dev.lock"
}

configure_with_tests() {
    cmake -S "$root" --preset "$1" --log-level=WARNING -DTILLMARK_TESTS=ON \
        "-DTILLMARK_WERROR=${DEV_WERROR:-OFF}" >/dev/null
}

# unit_tests PRESET DIR
unit_tests() {
    say "building and running the unit tests ($1)"
    configure_with_tests "$1"
    cmake --build "$root/$2"
    UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
        ctest --test-dir "$root/$2" --parallel "$(nproc)" --timeout 300 \
        --output-on-failure --no-tests=error
}

run_tests() {
    need_packages build services python test
    need_kafka
    need_python
    unit_tests release build
    unit_tests asan build-asan
    say "running the system tests"
    cd "$root" || exit
    "$venv/bin/python" -m pytest "$@"
}
