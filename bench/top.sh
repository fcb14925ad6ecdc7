# shellcheck shell=sh disable=SC2154 # run.sh sets the variables
# The CPU time that top takes at its default interval.

top_ran_ns() { cut -d ' ' -f 1 "/proc/$top/schedstat"; }

# watch_top ROW: 30 s of it on a terminal, after its start.
watch_top() {
    top=$(tmux -S "$work/tmux" -f /dev/null new-session -d -x 120 -y 50 -P -F '#{pane_pid}' "$numalens" top)
    sleep 3
    before_ns=$(top_ran_ns)
    sleep 30
    record "$1" numalens "$(awk "BEGIN { print ($(top_ran_ns) - $before_ns) / 30e7 }")"
    kill "$top"
    sleep 1
}

section_top() {
    idle_row='top, CPU with 1,000 idle processes'
    busy_row='top, CPU with 4 busy ones of 200 threads too'
    target limit "$idle_row" 1 % "$(if_missing tmux)"
    target limit "$busy_row" 1 % "$(if_missing tmux)"
    on_path tmux || return 0
    subject=$(dirname "$numalens")/tests/subject
    # They end by themselves if this is interrupted.
    subjects=$(for _ in $(seq 1000); do "$subject" 0 0 0 & done)
    watch_top "$idle_row"
    subjects="$subjects $(for _ in 1 2 3 4; do nice -n 19 "$subject" 196 4 512 & done)"
    watch_top "$busy_row"
    # shellcheck disable=SC2086 # several ids
    kill $subjects
    # Until they are reaped, they would slow the next section.
    sleep 5
}
