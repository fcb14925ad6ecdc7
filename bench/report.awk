# Reads the figures (row, who, round, value), then the targets (kind, row, bound, unit), and prints
# a line for each target. The kinds:
#   least    ours is at least bound times the best peer's
#   most     ours is at most bound times the lowest peer's
#   within   ours is within bound per cent of the peer's
#   shown    the ratio to the peer, with no target
#   spread   our runs lie within bound per cent of their median, or no wider than the peer's
#   limit    ours is at most bound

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
    printf "%-22s %-11s %-25s %-27s %-14s %s\n", row, ours, theirs, result, target, met
}

function verdict(count, met) {
    missed += !count || !met
    return !count ? "NO FIGURE" : met ? "met" : "MISSED"
}

# Sets best to the highest median among a row's peers, or the lowest, and returns whose it is.
function best_peer(row, lowest,    peer, name) {
    best = 0
    name = "none"
    for (peer in peers) {
        if (summarize_row(row, peer) && (name == "none" || (lowest ? middle < best : middle > best))) {
            best = middle
            name = peer
        }
    }
    return name
}

# The furthest that any of who's runs lay from their median, in per cent.
function spread_of(row, who) {
    if (!summarize_row(row, who)) {
        return 0
    }
    return 100 * (high - middle > middle - low ? high - middle : middle - low) / middle
}

BEGIN { print_line("", "numalens", "best peer", "median (range)", "target", "") }

FILENAME == ARGV[1] {
    figure[$1, $2, $3] = $4
    rounds = $3 > rounds ? $3 : rounds
    if ($2 != "numalens") {
        peers[$2]
    }
    next
}

$1 == "least" || $1 == "most" || $1 == "within" || $1 == "shown" {
    peer = best_peer($2, $1 == "most")
    ours = summarize_row($2, "numalens") ? middle : 0
    count = summarize_row($2, "numalens", peer)
    met = $1 == "least" ? middle >= $3 : $1 == "most" ? middle <= $3 : (100 * (middle - 1)) ^ 2 <= $3 ^ 2
    print_line($2, sprintf("%.3g %s", ours, $4), sprintf("%.3g %s", best, peer),
               sprintf("%.2fx (%.2f-%.2f) of %d", middle, low, high, count),
               $1 == "least" ? ">= " $3 "x" : $1 == "most" ? "<= " $3 "x" : \
                   $1 == "within" ? "within " $3 " %" : "",
               $1 == "shown" ? "" : verdict(count, met))
}

$1 == "spread" {
    peer = best_peer($2)
    theirs = spread_of($2, peer)
    ours = spread_of($2, "numalens")
    count = summarize_row($2, "numalens")
    print_line($2, sprintf("+-%.1f %%", ours), sprintf("+-%.1f %% %s", theirs, peer),
               sprintf("%.3g %s (%.3g-%.3g)", middle, $4, low, high), "<= " $3 " %, or peer",
               verdict(count, ours <= $3 || ours <= theirs))
}

$1 == "limit" {
    count = summarize_row($2, "numalens")
    print_line($2, "", "", sprintf("%.3g %s (%.3g-%.3g)", middle, $4, low, high), "<= " $3 " " $4,
               verdict(count, middle <= $3))
}

END { exit missed > 0 }
