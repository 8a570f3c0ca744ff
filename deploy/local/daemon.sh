# Background processes. Each has NAME.pid, NAME.log and NAME.lock in a directory.
#
# A process inherits the lock and so holds it for exactly as long as it lives. The lock, not the
# pid, says whether it runs: after a crash or a reboot the pid may be somebody else's.

readonly start_deadline_s=180 stop_deadline_s=60

# is_running DIR NAME
is_running() {
    [[ -e $1/$2.lock ]] && ! flock --shared --nonblock "$1/$2.lock" true
}

# launch DIR NAME COMMAND...: does nothing if it already runs. The last log becomes NAME.log.1.
launch() {
    local dir=$1 name=$2
    shift 2
    is_running "$dir" "$name" && return
    (
        flock --wait 1 9 || exit 0
        cd "$dir" || exit
        [[ ! -e $name.log ]] || mv "$name.log" "$name.log.1"
        : >"$name.log"
        setsid "$@" >>"$name.log" 2>&1 </dev/null &
        echo $! >"$name.pid"
    ) 9>"$dir/$name.lock"
}

# await DIR NAME CHECK...: waits until CHECK succeeds. If it never will, shows the log and fails.
await() {
    local dir=$1 name=$2 deadline=$((SECONDS + start_deadline_s)) problem=
    shift 2
    until "$@"; do
        is_running "$dir" "$name" || problem="stopped as it started"
        ((SECONDS < deadline)) || problem="is not ready after $start_deadline_s s"
        if [[ $problem ]]; then
            tail -n 20 "$dir/$name.log" >&2
            say "$name $problem; its log is $dir/$name.log"
            return 1
        fi
        sleep 0.1
    done
}

# send SIGNAL DIR NAME. The process may end by itself between the check and the signal.
send() {
    if is_running "$2" "$3"; then
        kill "-$1" "$(<"$2/$3.pid")" 2>/dev/null || true
    fi
}

# halt SIGNAL DIR NAME...: returns once they have all ended.
halt() {
    local signal=$1 dir=$2 name
    shift 2
    for name in "$@"; do
        send "$signal" "$dir" "$name"
        send CONT "$dir" "$name"
    done
    for name in "$@"; do
        [[ -e $dir/$name.lock ]] || continue
        if ! flock --shared --wait "$stop_deadline_s" "$dir/$name.lock" true; then
            say "$name has not ended after $stop_deadline_s s; killing it"
            send KILL "$dir" "$name"
            flock --shared --wait "$stop_deadline_s" "$dir/$name.lock" true
        fi
        rm -f "$dir/$name.pid"
    done
}

# port_of DIR NAME: a free port the first time and the same one ever after. It lies below the
# kernel's range for outgoing connections, so none of those takes it while the server is down.
port_of() {
    local file=$1/$2.port port
    while [[ ! -s $file ]]; do
        port=$((20000 + SRANDOM % 12000))
        grep -qs ":$(printf %04X "$port") " /proc/net/tcp /proc/net/tcp6 ||
            grep -qsx "$port" "$1"/*.port ||
            echo "$port" >"$file"
    done
    cat "$file"
}
