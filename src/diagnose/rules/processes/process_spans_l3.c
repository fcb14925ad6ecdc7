/* Processes whose busy threads are in several L3 groups, and would fit in one. */
#include "diagnose/rules/processes/home.h"
#include "model/host/topology.h"

static enum nml_judgement judge(struct nml_check *check, const struct nml_process *process)
{
    const struct nml_machine *machine = check->machine;
    int busy;
    const struct nml_idset cpus = nml_process_cpus(process, true, &busy);
    const int threads = nml_threads_for_one_l3(machine, process, &cpus);
    struct nml_home home;

    if (threads == 0 || !nml_find_home(check->snapshot, process,
                                       &(struct nml_home_search){.cpus = threads}, &home)) {
        return nml_locate_process(machine, process).seen ? NML_JUDGED : NML_NOT_IN_INPUT;
    }
    nml_report_process(check, process, NML_ADVICE, NML_LIKELY);
    nml_check_say(check, NML_SUMMARY, TR("%s is spread over %d L3 groups"),
                  nml_process_title(process).text, nml_count_l3_groups(machine, &cpus));
    nml_check_say(check, NML_EVIDENCE,
                  TR("Its %d busy threads ran on %s. They would fit in one L3 group."), busy,
                  nml_idset_told("CPU", &cpus).text);
    nml_check_say(check, NML_COST,
                  TR("Data that the threads exchange crosses the interconnect, which is slower "
                     "than a shared L3 cache. If they share no data, leave them where they are."));
    nml_check_say(check, NML_REMEDY, TR("Try the threads in one L3 group:"));
    nml_advise_home(check, process, &home);
    return NML_JUDGED;
}

static void run(struct nml_check *check)
{
    const int groups = check->machine->counts.l3_groups;

    if (groups < 0 && nml_examined_at(check->snapshot, 0)) {
        nml_check_skip(check, TR("the L3 groups are unknown"));
    } else {
        nml_judge_processes(check, groups > 1, judge);
    }
}

const struct nml_rule nml_process_spans_l3_rule = {
    .id = "process-spans-l3",
    .category = NML_CATEGORY_PROCESSES,
    .run = run,
};
