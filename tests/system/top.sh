#!/bin/sh
# The live screen in a real terminal: keys, resizing, and the state that it leaves behind.
# shellcheck disable=SC2016,SC2317 # some text is for the shell in tmux, and expect calls functions
. "$(dirname "$0")/../support/harness.sh"
needs tmux

in_tmux() { tmux -u -S "$work/socket" -f /dev/null "$@"; }
press() { in_tmux send-keys "$@"; }
enter() { press -l "$1" && press Enter; }
state() { in_tmux display-message -p "$1"; }

# eventually COMMAND...: with the screen in $work/out.
eventually() {
    for _ in $(seq 150); do
        in_tmux capture-pane -p >"$work/out"
        "$@" && return
        sleep 0.1
    done
    false
}
sees() { expect "'$1' on the screen" eventually grep -qE -- "$1" "$work/out"; }
ends_with() { tail -n 1 "$work/out" | grep -q "$1"; }
has_state() { [ "$(state '#{alternate_on}#{cursor_flag}')" = "$1" ]; }
is_full_screen() { expect 'the alternate screen, without a cursor' eventually has_state 10; }
is_restored() {
    expect 'the usual screen, with a cursor' eventually has_state 01
    expect 'the former settings' [ "$(stty -g <"$tty")" = "$settings" ]
}

# start WHAT [VARIABLE=VALUE]...: top's id becomes $top. dash leaves the terminal as it finds it.
start() {
    subject=$1
    shift
    enter "clear; env $* sh $work/top"
    sees '>.*top-'
    top=$(cat "$work/pid")
}
exited_with() {
    is_restored
    enter 'echo "status=$?"'
    sees "status=$1\$"
}

cp "$SUBJECT" "$work/top-busy"
cp "$SUBJECT" "$work/top-large"
family=$("$work/top-busy" 0 1 1 & "$work/top-large" 0 0 300 &)
started=$family
echo "echo \$\$ >$work/pid; exec $NUMALENS top --interval 200ms \$TARGET" >"$work/top"
: >"$work/err"
in_tmux new-session -d -x 80 -y 24 'ENV= PS1=ready: sh -i' || skip 'tmux cannot start'
started="$started $(state '#{pid}')"
in_tmux set-option status off
in_tmux resize-window -x 80 -y 24
tty=$(state '#{pane_tty}')
sees ready:
settings=$(stty -g <"$tty")

start keys
is_full_screen
sees '^Node +CPU% +Free +Cache +Miss/s'
press m
sees '\[m memory\]'
for _ in $(seq 32); do
    grep -q '>top-large' "$work/out" && break
    row=$(grep '^ >' "$work/out" | cut -c 1-18)
    press Down
    eventually lacks "$row" "$work/out"
done
press Enter
sees '^Memory +30[0-9] MiB'
in_tmux resize-window -x 60 -y 6
sees 'more below'
press End
sees 'numalens inspect [0-9]+'
press Home
sees '^Process .*top-large'
in_tmux resize-window -x 80 -y 24
press Escape
sees '>top-large'
press Tab
sees 'Esc back'
press Left F5 C-Up x

subject=resizing
for size in '-x 2 -y 2' '-x 200 -y 60' '-x 20 -y 5' '-x 80 -y 24'; do
    # shellcheck disable=SC2086 # several words
    in_tmux resize-window $size
    expect "the keys on the last row at $size" eventually ends_with '^q'
done
expect 'the heading on the first row' eventually awk 'NR == 1 { exit !/% busy/ }' "$work/out"

subject='Ctrl-Z and fg'
press C-z
is_restored
enter bg
enter 'echo "still=$((6 * 7))"'
sees still=42
is_restored
enter fg
is_full_screen
press r
sees '\[r remote\]'
press q
exited_with 0

start Ctrl-C
press C-c
exited_with 130
for signal in TERM:143 HUP:129; do
    start "SIG$signal"
    kill -s "${signal%:*}" "$top"
    exited_with "${signal#*:}"
done

start 'NO_COLOR in the C locale' NO_COLOR=1 TERM=no-such-terminal
in_tmux capture-pane -e -p >"$work/out"
expect 'plain ASCII' [ -z "$(tr -d ' -~\n' <"$work/out")" ]
press q
exited_with 0

start Chinese LC_ALL=zh_CN.UTF-8
expect 'the keys on the last row' ends_with '^q 退出'
press q
exited_with 0

subject='a dumb terminal'
enter "clear; TERM=dumb TARGET='--name top-busy' sh $work/top"
sees '^  top-busy'
exited_with 0

start 'a target that ends' "TARGET='--name top-busy'"
# shellcheck disable=SC2086 # several ids
kill $family
started=$(state '#{pid}')
sees 'No process matches'

subject='a terminal that closes'
in_tmux new-session -d sh
in_tmux kill-session -t 0
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$top/status"; }
expect 'top to end' eventually has_ended
finish
