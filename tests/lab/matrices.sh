#!/bin/sh
# Threads and pages land where the matrices say, on nodes without memory or without CPUs.
. "$(dirname "$0")/../support/guest.sh"

boot hygon-unbalanced <<'END'
step verdict numalens --no-measure --json
step matrices numalens --force --size 8M --json
step column numalens latency --size 8M --cpu-nodes 0,2 --memory-nodes 5 --json
step no_memory numalens latency --nodes 0
END
recall verdict
holds 'problems == ["node-without-memory", "node-memory-uneven", "channels-unpopulated"]'
holds '[.findings[0, 1].subject] == ["node:0,2,4,6", "node:1,7"]'
holds '.machine.counts | .packages == 2 and .cores == 8 and .cpus == 16 and .nodes == 8'
recall matrices
holds 'has_matrices([range(8)]; [1, 3, 5, 7])'
holds '.measurements | length > 0 and all(.conditions | .placement == "mbind" and .placement_check == "move_pages")'
recall column
holds '[points[] | [.cpu_node, .memory_node]] == [[0, 5], [2, 5]]'
recall no_memory 2
says 'choose from nodes 1, 3, 5 and 7'

boot cxl-like <<'END'
step verdict numalens --no-measure --json
step matrices numalens --force --json
step container refuse mbind,move_pages numalens latency --size 8M --json
END
recall verdict
holds 'findings - of_every_guest == [] and .machine.nodes[2].cpus == ""'
recall matrices
holds 'has_matrices([0, 1]; [0, 1, 2])'
recall container
holds '([points[].memory_node] | unique) == [0, 1] and .measurements[0].incomplete'
holds '.measurements[0].conditions | .placement == "first-touch" and .placement_verified'
says 'cannot put pages on node 2'
finish
