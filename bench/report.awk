# Reads two files of tab-separated fields: the figures (row, who, round, value), then the targets
# (kind, row, bound, unit, reason why there may be no figure). Prints a line for each target.
# The kinds:
#   least    ours is at least bound times the best peer's
#   most     ours is at most bound times the lowest peer's
#   within   ours is within bound per cent of the peer's
#   shown    the ratio to the peer, with no target
#   spread   our runs lie within bound per cent of their median, or no wider than the peer's
#   mean     the geometric mean of the ratios of the rows that begin with unit is at least bound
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

function print_line(row, ours, theirs, result, target, verdict) {
    printf "%-42s %-15s %-24s %-30s %-24s %s\n", row, ours, theirs, result, target, verdict
}

# Prints the line of the current target. count is the number of rounds that gave a figure.
function report(count, ours, theirs, result, target, met) {
    if (count) {
        missed += !met
        print_line($2, ours, theirs, result, target, $1 == "shown" ? "" : met ? "met" : "MISSED")
    } else {
        missed += $1 != "shown" && $5 == ""
        print_line($2, "-", "-", "-", target, $5 == "" ? "NO FIGURE" : "not measured: " $5)
    }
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

BEGIN {
    FS = "\t"
    if (heading) {
        print "A ratio is numalens divided by the best peer, in each of the n rounds that measured both."
        print_line("Test", "numalens", "Best peer", "Median (range)", "Target", "Result")
    }
}

FILENAME == ARGV[1] {
    figure[$1, $2, $3] = $4
    rows[$1]
    rounds = $3 > rounds ? $3 : rounds
    if ($2 != "numalens") {
        peers[$2]
    }
    next
}

# Every round lists its targets again.
printed[$2]++ { next }

$1 == "least" || $1 == "most" || $1 == "within" || $1 == "shown" {
    peer = best_peer($2, $1 == "most")
    ours = summarize_row($2, "numalens") ? middle : 0
    count = summarize_row($2, "numalens", peer)
    if ($1 == "least") {
        target = "at least " $3 " times"
        met = middle >= $3
    } else if ($1 == "most") {
        target = "at most " $3 " times"
        met = middle <= $3
    } else {
        target = $1 == "within" ? "within " $3 " % of the peer" : "none"
        met = $1 == "shown" || (100 * (middle - 1)) ^ 2 <= $3 ^ 2
    }
    report(count, sprintf("%.3g %s", ours, $4), sprintf("%.3g %s", best, peer),
           sprintf("%.2f times (%.2f-%.2f), n=%d", middle, low, high, count), target, met)
}

$1 == "mean" {
    count = sum = 0
    for (row in rows) {
        if (index(row, $4) == 1 && summarize_row(row, "numalens", best_peer(row))) {
            sum += log(middle)
            count++
        }
    }
    mean = count ? exp(sum / count) : 0
    report(count, "", "", sprintf("%.2f times, %d rows", mean, count), "at least " $3 " times", mean >= $3)
}

$1 == "spread" {
    peer = best_peer($2)
    theirs = spread_of($2, peer)
    ours = spread_of($2, "numalens")
    count = summarize_row($2, "numalens")
    report(count, sprintf("+-%.1f %%", ours), peer == "none" ? "-" : sprintf("+-%.1f %% %s", theirs, peer),
           sprintf("%.3g %s (%.3g-%.3g)", middle, $4, low, high), "+-" $3 " %, or the peer's",
           ours <= $3 || ours <= theirs)
}

$1 == "limit" {
    count = summarize_row($2, "numalens")
    report(count, "", "", sprintf("%.3g %s (%.3g-%.3g)", middle, $4, low, high),
           "at most " $3 " " $4, middle <= $3)
}

END { exit missed > 0 }
