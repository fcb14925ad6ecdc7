#include "import/split/doubts.h"

#define MOST_REPETITIONS_LISTED 8

static struct nml_phrase name_lines(int first, int last)
{
    return nml_name_lines(nml_line_range(first, last).text);
}

static int note_repetition(struct nml_doubts *doubts, const char *what)
{
    return ++doubts->repetitions > MOST_REPETITIONS_LISTED
               ? 0
               : nml_strings_add(doubts->notes,
                                 nml_phrase_of("%s; if they are from different machines, put a "
                                               "line such as '==> db01 <==' before each",
                                               what)
                                     .text);
}

int nml_doubt_joining(struct nml_doubts *doubts, const struct nml_output_group *machine,
                      const struct nml_output_group *section, bool is_current)
{
    int rc = 0;

    if (nml_outputs_share_traits(machine, section)) {
        rc = note_repetition(
            doubts, nml_phrase_of("the output from line %d on agrees with that from line %d on, "
                                  "and both are taken as one machine's",
                                  section->first.first_line, machine->first.first_line)
                        .text);
    }
    if (rc == 0 && !is_current && section->first.heading.kind == NML_PROSE &&
        !section->snapshot->machine.model) {
        rc = nml_snapshot_warn(machine->snapshot,
                               "the output in %s is taken as this machine's, because the sentence "
                               "before it names this processor",
                               name_lines(section->first.first_line, section->last_line).text);
    }
    return rc;
}

/* An earlier machine that has a description, lacks such tables, and has the nodes for them. */
static const struct nml_output_group *find_rival(const struct nml_output_group *machines,
                                                 const struct nml_output_group *machine)
{
    const size_t index = (size_t)(machine - machines);
    const int nodes =
        machine->kinds & NML_MATRIX_KINDS ? machine->snapshot->machine.counts.nodes : -1;

    for (size_t i = index; i-- > index - NML_MIN(index, NML_MOST_MACHINES_SEARCHED);) {
        const struct nml_output_group *other = &machines[i];
        const int other_nodes = other->snapshot->machine.counts.nodes;

        if (nml_outputs_are_described(other) && !(other->kinds & machine->kinds) &&
            (nodes < 0 || other_nodes < 0 || nodes == other_nodes)) {
            return other;
        }
    }
    return NULL;
}

static int doubt_machine(struct nml_doubts *doubts, const struct nml_output_group *machines,
                         const struct nml_output_group *machine)
{
    const bool bare =
        !nml_outputs_are_described(machine) && !machine->host_key && !machine->heading_key;
    const struct nml_output_group *rival =
        machine->kinds &&
                (bare || machine->loose_line || (machine->repeated_kinds && !machine->host_key))
            ? find_rival(machines, machine)
            : NULL;
    const struct nml_phrase lines = name_lines(
        machine->loose_line ? machine->loose_line : machine->first.first_line, machine->last_line);

    if (rival) {
        return nml_snapshot_warn(
            machine->snapshot,
            "it is unclear whose the tables in %s are: they are %s, but may be machine %zu's; to "
            "settle it, put a line such as '==> db01 <==' before each machine's outputs",
            lines.text, bare ? "judged on their own" : "taken as this machine's",
            (size_t)(rival - machines) + 1);
    }
    return machine->repeated_kinds
               ? note_repetition(
                     doubts,
                     nml_phrase_of("the runs of one test in %s are taken as one machine's",
                                   name_lines(machine->first.first_line, machine->last_line).text)
                         .text)
               : 0;
}

int nml_doubt_machines(struct nml_doubts *doubts, const struct nml_output_group *machines,
                       size_t count)
{
    int unlisted;
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = doubt_machine(doubts, machines, &machines[i]);
    }
    unlisted = doubts->repetitions - MOST_REPETITIONS_LISTED;
    if (rc < 0 || unlisted <= 0) {
        return rc;
    }
    return nml_strings_add(
        doubts->notes,
        nml_phrase_of(NML_PLURAL("in %d more place, repeated outputs are taken as one machine's",
                                 "in %d more places, repeated outputs are taken as one machine's",
                                 unlisted),
                      unlisted)
            .text);
}
