/* Every option, for the parser and the help. */
#include "cli/options.h"

const struct option_spec option_specs[OPTION_COUNT] = {
    [OPTION_SWEEP] = {"sweep", 0, NULL, TR_LATER("against the working set, from L1 to memory"),
                      NULL},
    [OPTION_BY_CPU] =
        {"by-cpu", 0, NULL,
         TR_LATER(
             "to one piece of memory, from each L3 group or each of --cpus; shows hidden nodes"),
         NULL},
    [OPTION_DISTRIBUTION] = {"distribution", 0, NULL,
                             TR_LATER("line by line; shows interleaved memory"), NULL},
    [OPTION_LOADED] = {"loaded", 0, NULL,
                       TR_LATER("while the other cores load the memory, up to saturation"), NULL},
    [OPTION_MIX] = {"mix", 0, NULL,
                    TR_LATER("of the whole machine, at each ratio of reads to writes"), NULL},
    [OPTION_SCALING] = {"scaling", 0, NULL,
                        TR_LATER("from one thread to all, in an L3 group and in a node"), NULL},
    [OPTION_ALL] = {"all", 0, NULL, TR_LATER("every pair of CPUs, in place of a sample"), NULL},
    [OPTION_FULL] = {"full", 0, NULL, TR_LATER("run every experiment"), NULL},
    [OPTION_PATTERN] = {"pattern", 0, "NAME",
                        TR_LATER(
                            "order of the loads: windowed (default; few TLB misses), random (with "
                            "them) or sequential (times the prefetcher)"),
                        NULL},
    [OPTION_TRAFFIC] =
        {"traffic", 0, "NAME",
         TR_LATER("read (default), write, copy, triad, or reads to writes as 3:1, 2:1 or 1:1"),
         NULL},
    [OPTION_MODEL] = {"model", 0, "NAME",
                      TR_LATER("route-worker (two threads) or pipeline (three); default: both"),
                      NULL},
    [OPTION_STAGES] = {"stages", 0, "N", TR_LATER("a pipeline of this many threads"), NULL},
    [OPTION_CHAIN] =
        {"chain", 0, "CPUS",
         TR_LATER("these CPUs in this order, as in 4,8,12 (default: a chain for each distance "
                  "that the machine has)"),
         NULL},
    [OPTION_RING] = {"ring", 0, "NAME",
                     TR_LATER(
                         "classic (a head and a tail) or tuned (<numalens/ring.h>); default: both"),
                     NULL},
    [OPTION_ITEMS] = {"items", 0, "N",
                      TR_LATER("items in each run (default: as many as take 30 ms)"), NULL},
    [OPTION_WORK] = {"work", 0, "NS",
                     TR_LATER("nanoseconds that each thread spends on an item (default: 0)"), NULL},
    [OPTION_METRIC] =
        {"metric", 0, "REGEX",
         TR_LATER("compare the number that this finds last in the output, in place of wall "
                  "time; as for grep -E, and the first group if it has one"),
         NULL},
    [OPTION_HIGHER_IS_BETTER] = {"higher-is-better", 0, NULL,
                                 TR_LATER("for a --metric such as requests a second"), NULL},
    [OPTION_ROUNDS] =
        {"rounds", 0, "N",
         TR_LATER("runs of each placement (default: from 10 to 50, by how long one takes)"), NULL},
    [OPTION_PID] = {"pid", 0, "PID",
                    TR_LATER("watch a running process until it ends, or until Ctrl-C or --budget"),
                    NULL},
    [OPTION_TEST] = {"test", 0, "NAME", TR_LATER("write (default), read or send"), NULL},
    [OPTION_SERVE] =
        {"serve", 0, NULL,
         TR_LATER(
             "be the other end for --peer, until Ctrl-C; give both the same --test and --size"),
         NULL},
    [OPTION_PEER] = {"peer", 0, "HOST",
                     TR_LATER("the host that runs --serve (default: both ends here)"), NULL},
    [OPTION_PORT] = {"port", 0, "N",
                     TR_LATER("the TCP port on which the two ends meet (default: 18515)"), NULL},
    [OPTION_HOSTS] = {"hosts", 0, "HOSTS",
                      TR_LATER("collect from these with ClusterShell, as in 'db[01-16]' or @rack3"),
                      NULL},
    [OPTION_SAVE] = {"save", 0, "DIRECTORY",
                     TR_LATER("keep each host's snapshot there, as HOST.json"), NULL},
    [OPTION_MEASURE] = {"measure", 0, NULL,
                        TR_LATER("let the hosts measure too, as the main job does"), NULL},
    [OPTION_COPY] =
        {"copy", 0, NULL,
         TR_LATER(
             "lend this static binary to hosts that have no numalens, and remove it afterwards"),
         NULL},
    [OPTION_TIMEOUT] =
        {"timeout", 0, "TIME",
         TR_LATER("kill a run after this long (default: 50 times the first, and at least 1m)"),
         NULL},
    [OPTION_THREADS] =
        {"threads", 0, "N",
         TR_LATER("threads on each node (default: one on every core; in a sweep, one)"),
         TR_LATER("this many whole cores, in the fewest L3 groups (default: all of --near, "
                  "--cpus or --nodes; else one L3 group)")},
    [OPTION_INSTANCES] = {"instances", 0, "K",
                          TR_LATER("K disjoint placements, balanced over the nodes"), NULL},
    [OPTION_INSTANCE] = {"instance", 0, "I",
                         TR_LATER("only the I-th of them, from 0; the same whatever is running"),
                         NULL},
    [OPTION_SMT] = {"smt", 0, NULL, TR_LATER("let SMT siblings count as cores"), NULL},
    [OPTION_GOAL] =
        {"goal", 0, "NAME",
         TR_LATER("share (default): the fewest L3 groups; or bandwidth: spread over them all"),
         NULL},
    [OPTION_NEAR] =
        {"near", 0, "WHAT",
         TR_LATER("next to an interface, RDMA device, disk, GPU, PCI address, file or pid:N"),
         NULL},
    [OPTION_AVOID] = {"avoid", 0, "LIST", TR_LATER("never these CPUs"), NULL},
    [OPTION_MEMORY] =
        {"memory", 0, "POLICY",
         TR_LATER(
             "preferred (default), interleave, local, or bind, which kills when the node is full"),
         NULL},
    [OPTION_SAMPLE_LOAD] = {"sample-load", 0, NULL,
                            TR_LATER("watch the CPUs for 0.2 s, and prefer idle ones"), NULL},
    [OPTION_MEASUREMENTS] =
        {"measurements", 0, "FILE",
         TR_LATER("go by the latencies in a saved run of this host, not by firmware's claims"),
         NULL},
    [OPTION_EACH] = {"each", 0, NULL, TR_LATER("give each thread a core of its own"), NULL},
    [OPTION_MATCH] = {"match", 0, "GLOB", TR_LATER("move only the threads with such a name"), NULL},
    [OPTION_MIGRATE] = {"migrate", 0, NULL,
                        TR_LATER("move the pages too, and count them afterwards"), NULL},
    [OPTION_DRY_RUN] = {"dry-run", 0, NULL, TR_LATER("show what would be done"), NULL},
    [OPTION_NO_MEASURE] = {"no-measure", 0, NULL, TR_LATER("judge from the map alone"), NULL},
    [OPTION_FAIL_ON] = {"fail-on", 0, "SEVERITY",
                        TR_LATER(
                            "exit with 3 on a finding this bad or worse: problem, advice or note"),
                        NULL},
    [OPTION_IGNORE] = {"ignore", 0, "ID[:SUBJECT]", TR_LATER("leave out a finding; repeatable"),
                       NULL},
    [OPTION_AS] = {"as", 0, "SYNTAX", TR_LATER("print it for another tool"), NULL},
    [OPTION_CPUS] = {"cpus", 0, "LIST", TR_LATER("measure only from these CPUs, as in 0-3,8"),
                     TR_LATER(
                         "choose among these CPUs, as in 0-3,8; isolated ones only if named here")},
    [OPTION_NODES] = {"nodes", 0, "LIST", TR_LATER("use only the CPUs and memory of these nodes"),
                      TR_LATER("choose among the CPUs of these nodes")},
    [OPTION_CPU_NODES] = {"cpu-nodes", 0, "LIST", TR_LATER("use only the CPUs of these nodes"),
                          TR_LATER("the same, to go with --memory-nodes")},
    [OPTION_MEMORY_NODES] = {"memory-nodes", 0, "LIST",
                             TR_LATER("use only the memory of these nodes"),
                             TR_LATER("take the memory from these nodes, in place of the nearest")},
    [OPTION_SIZE] = {"size", 0, "SIZE",
                     TR_LATER("buffer, as in 512M or 2G (default: 8 times the caches)"), NULL},
    [OPTION_PAGES] = {"pages", 0, "KIND",
                      TR_LATER("huge (default, where the kernel gives them) or small"), NULL},
    [OPTION_BUDGET] = {"budget", 0, "TIME",
                       TR_LATER("finish within this time, as in 500ms, 10s or 2m"), NULL},
    [OPTION_FORCE] = {"force", 0, NULL,
                      TR_LATER("saturate memory even while other work is running"), NULL},
    [OPTION_FROM] =
        {"from", 0, "PATH",
         TR_LATER("read pasted output of lscpu, numactl, MLC, dmidecode and others, a snapshot, "
                  "hwloc XML, a sosreport or a copy of sys/ and proc/, and measure nothing; "
                  "repeatable; - is standard input"),
         NULL},
    [OPTION_FORMAT] = {"format", 0, "NAME", TR_LATER("the form of the result"), NULL},
    [OPTION_JSON] = {"json", 0, NULL,
                     TR_LATER("the same as --format json: a snapshot that --from reads"), NULL},
    [OPTION_OUTPUT] = {"output", 'o', "FILE", TR_LATER("write the result to FILE, atomically"),
                       NULL},
    [OPTION_LANG] = {"lang", 0, "NAME", TR_LATER("en or zh (default: as the locale says)"), NULL},
    [OPTION_VERBOSE] = {"verbose", 'v', NULL, TR_LATER("show every core, device, point and check"),
                        TR_LATER("say more; with run, where the program goes")},
    [OPTION_HELP] = {"help", 'h', NULL, TR_LATER("show this help"), NULL},
    [OPTION_VERSION] = {"version", 0, NULL, TR_LATER("show the version"), NULL},
};
