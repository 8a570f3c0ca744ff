# What every part of ./dev shares. Messages go to standard error, so that the standard output of
# `./dev run` holds the totals alone.

cache=${DEV_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tillmark}

say() {
    printf 'dev: %s\n' "$*" >&2
}

fail() {
    say "$@"
    exit 1
}

# Wrong usage exits with 2, as it does in tillmark.
refuse() {
    say "$@"
    exit 2
}

# cache_path NAME FILE: where the download that FILE pins is kept. Editing FILE changes the path.
cache_path() {
    echo "$cache/$1-$(sha256sum <"$2" | cut -c1-12)"
}

# fill_once DIR FUNCTION: calls FUNCTION DIR unless an earlier call finished. Checkouts share the
# cache, so one fills it while the others wait, and an interrupted download starts afresh.
fill_once() {
    local dir=$1 fill=$2
    [[ -e $dir/.complete ]] && return
    mkdir -p "$cache"
    (
        flock 9
        [[ -e $dir/.complete ]] && exit
        rm -rf "$dir"
        "$fill" "$dir" >&2
        touch "$dir/.complete"
    ) 9>"$dir.lock"
}
