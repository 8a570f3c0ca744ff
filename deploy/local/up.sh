# ./dev up and ./dev down: a whole pipeline on one machine that keeps its data.

state=$(realpath -m "${DEV_STATE:-${XDG_STATE_HOME:-$HOME/.local/state}/tillmark}")
readonly roles=(gateway consumer aggregator corrector)

machine_timezone() {
    local zone=${TZ:-$(readlink /etc/localtime || cat /etc/timezone 2>/dev/null || echo UTC)}
    zone=${zone#:}
    echo "${zone##*zoneinfo/}"
}

initialise_once() {
    local zone
    [[ -e $state/initialised ]] && return
    zone=${TILLMARK_TIMEZONE:-$(machine_timezone)}
    say "creating the pipeline, with the time zone $zone"
    "$program" init --timezone "$zone" >&2
    touch "$state/initialised"
}

# role_address ROLE. TILLMARK_LISTEN moves the gateway, which is the one that tills must reach.
role_address() {
    if [[ $1 == gateway && ${TILLMARK_LISTEN:-} ]]; then
        echo "$TILLMARK_LISTEN"
    else
        echo "127.0.0.1:$(port_of "$state" "$1")"
    fi
}

is_ready() {
    curl --silent --fail --noproxy '*' --max-time 5 --output /dev/null "http://$1/readyz"
}

up() {
    local role example=$root/examples/sales.csv
    need_packages build services up
    build_program
    say "starting Kafka and Redis in $state"
    start_services "$state"
    set -a
    # shellcheck source=/dev/null
    source "$state/env"
    set +a
    initialise_once
    for role in "${roles[@]}"; do
        # The roles start where the user stands, so a relative path in a setting still holds.
        launch "$state" "$role" env -C "$PWD" "$program" "$role" --listen "$(role_address "$role")"
    done
    for role in "${roles[@]}"; do
        await "$state" "$role" is_ready "$(role_address "$role")" ||
            fail "the rest is still running; ./dev down stops it"
    done
    cat <<EOF
Tillmark is up. Its data and logs are in $state; ./dev down stops it.

Dashboard: http://$(role_address gateway)/

To point commands at it:
  export TILLMARK_BROKERS=$TILLMARK_BROKERS TILLMARK_REDIS=$TILLMARK_REDIS
  ${program#"$PWD/"} import ${example#"$PWD/"}
  ${program#"$PWD/"} query
EOF
}

down() {
    if [[ ! -e $state/brokers ]]; then
        say "nothing was started in $state"
        return
    fi
    halt TERM "$state" "${roles[@]}"
    stop_services TERM "$state"
    say "stopped; the data stays in $state"
}
