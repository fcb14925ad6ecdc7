# Reads the figures (row, who, round, value), then the targets (ratio|limit, row, bound, unit),
# and prints a line for each target.

# Sets low, middle and high from values[1..count].
function summarize(values, count,    i, j, moving) {
    for (i = 2; i <= count; i++) {
        moving = values[i]
        for (j = i; j > 1 && values[j - 1] > moving; j--) {
            values[j] = values[j - 1]
        }
        values[j] = moving
    }
    low = values[1]
    high = values[count]
    middle = (values[int((count + 1) / 2)] + values[int(count / 2) + 1]) / 2
    return count
}

# Summarizes who's figures, divided round by round by peer's if there is one.
function summarize_row(row, who, peer,    round, values, count) {
    for (round = 1; round <= rounds; round++) {
        if ((row, who, round) in figure && (peer == "" || (row, peer, round) in figure)) {
            values[++count] = figure[row, who, round] / (peer == "" ? 1 : figure[row, peer, round])
        }
    }
    return summarize(values, count)
}

function print_line(row, ours, theirs, result, target, met) {
    printf "%-16s %-11s %-30s %-22s %-11s %s\n", row, ours, theirs, result, target, met
}

function verdict(count, met) {
    missed += !count || !met
    return !count ? "NO FIGURE" : met ? "met" : "MISSED"
}

BEGIN { print_line("", "numalens", "best peer", "median (range)", "target", "") }

NR == FNR {
    figure[$1, $2, $3] = $4
    rounds = $3 > rounds ? $3 : rounds
    if ($2 != "numalens") {
        peers[$2]
    }
    next
}

$1 == "ratio" {
    best = 0
    best_peer = "none"
    for (peer in peers) {
        if (summarize_row($2, peer) && middle > best) {
            best = middle
            best_peer = peer
        }
    }
    summarize_row($2, "numalens")
    ours = middle
    count = summarize_row($2, "numalens", best_peer)
    print_line($2 ", 1 thread", sprintf("%.1f %s", ours, $4), sprintf("%.1f %s", best, best_peer),
               sprintf("%.2fx (%.2f-%.2f)", middle, low, high), ">= " $3 "x",
               verdict(count, middle >= $3))
}

$1 == "limit" {
    count = summarize_row($2, "numalens")
    print_line($2, "", "", sprintf("%.3g %s (%.3g-%.3g)", middle, $4, low, high), "<= " $3 " " $4,
               verdict(count, middle <= $3))
}

END { exit missed > 0 }
