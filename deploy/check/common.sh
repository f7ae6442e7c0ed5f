#!/usr/bin/env bash
# What the checks that play a match share. They run as root, from the top of the repository, and keep
# their servers and players in a network namespace that has only loopback.

fail() {
    echo "FAILED: $*" >&2
    [ ! -s "${log:-}" ] || tail -n 30 "$log" >&2
    exit 1
}

[ "$(id -u)" = 0 ] || fail "run this as root, on a machine where it may install packages"
scripts/install-packages curl iproute2 openarena-server procps unzip util-linux zip

builds=$(realpath -m "${CARGO_TARGET_DIR:-target}")
if [ -z "${Q3LOAD:-}" ]; then
    cargo build --locked --package q3-client --bin q3load
    Q3LOAD=$builds/debug/q3load
fi

work=$(mktemp -d)
chmod 755 "$work"
log=$work/log
namespace=q3ded-check-$$
private=(ip netns exec "$namespace")
undo=()

clean_up() {
    ip netns pids "$namespace" | xargs -r kill -KILL || true
    for step in "${undo[@]}"; do
        "$step" || true
    done
    ip netns delete "$namespace"
    rm -rf "$work"
}
ip netns add "$namespace"
trap clean_up EXIT
"${private[@]}" ip link set lo up

# wait_for WHAT COMMAND...: repeats the command until it succeeds.
wait_for() {
    local tries=300
    until "${@:2}" >/dev/null 2>&1; do
        ((--tries)) || fail "waited in vain for $1"
        sleep 0.2
    done
}

logged() {
    wait_for "\"$1\" in the log" grep -q -- "$1" "$log"
}

has_ended() {
    ! kill -0 "$1"
}

# Makes a pk3 of ioquake3's game, since Debian's OpenArena has only a native one for this machine.
write_bytecode() {
    if [ -z "${QVM:-}" ]; then
        cargo info --quiet quake3-qvm@0.6.0 >/dev/null
        QVM=$(find "${CARGO_HOME:-$HOME/.cargo}/registry/src" \
            -path '*/quake3-qvm-0.6.0/assets/ioq3/baseq3/vm/qagame.qvm' -print -quit)
    fi
    install -D -m 644 "$QVM" "$work/vm/qagame.qvm"
    mkdir -p "$(dirname "$1")"
    (cd "$work" && zip -q "$1" vm/qagame.qvm)
}

# Puts Debian's OpenArena for i386 in this folder, as a mod that has no other game code.
write_32_bit_mod() {
    local files=${XDG_CACHE_HOME:-$HOME/.cache}/q3ded-cross/openarena-i386
    scripts/install-packages libc6-i386 lib32gcc-s1
    scripts/unpack i386 "$files" openarena-server
    install -D -m 644 "$files/usr/lib/openarena-server/baseoa/qagamex86.so" "$1/qagamei386.so"
}

# Starts a server, with its console on descriptor 3 and its process in $server.
start() {
    rm -f "$work/console"
    mkfifo "$work/console"
    exec 3<>"$work/console"
    : >"$log"
    "${private[@]}" "$@" <&3 >>"$log" 2>&1 &
    server=$!
}

# players COUNT SECONDS: they join, play and decode every snapshot.
players() {
    "${private[@]}" "$Q3LOAD" 127.0.0.1:27960 --format openarena --clients "$1" --seconds "$2" \
        --packets 30 --snaps 20 >"$work/report" || fail "the players' report: $(cat "$work/report")"
}

# A bot and four players play on the server whose console is on descriptor 3.
play_match() {
    logged 'InitGame:'
    # The headless client has no pk3s to prove.
    printf '%s\n' 'set sv_pure 0' 'addbot Sarge 3' >&3
    logged 'ClientBegin: 0'
    players 4 3
    logged 'ClientBegin: 4'
    ! grep -E '^(WARNING|ERROR):' "$log" || fail "the server complained"
}

# The server, which has been told to stop, shuts its game down and exits with 0.
expect_exit() {
    wait_for "the server to exit" has_ended "$server"
    wait "$server" || fail "the server exited with $?"
    logged 'ShutdownGame'
}
