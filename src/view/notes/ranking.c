/* Notes on placements that were compared: which one won, and the command for it. */
#include "view/notes/notes.h"

#include <math.h>

#include "plan/candidates.h"

static struct nml_phrase name_of(const struct nml_point *point)
{
    return nml_arrangement_phrase(point->placement, point->cpu_node);
}

static void add_pin_command(struct nml_notes *notes, const struct nml_tried_server *server,
                            const struct nml_point *point, const struct nml_idset *cpus)
{
    struct nml_text command = {0};

    nml_text_puts(&command, "numalens pin ");
    nml_selector_write(&(struct nml_selector){server->target_kind, server->pid,
                                              server->target ? server->target : ""},
                       false, &command);
    nml_text_puts(&command, " --cpus ");
    nml_idset_write(cpus, &command);
    nml_text_puts(&command, server->pages_moved == NML_YES ? " --migrate" : "");
    nml_notes_add(notes, "", TR("To give the server the placement %s:"), name_of(point).text);
    nml_notes_add_command(notes, "", &command);
}

/* The list is parsed and written again, so nothing from a saved file reaches a shell. */
static void add_run_command(struct nml_notes *notes, const struct nml_measurement *measurement,
                            const struct nml_point *point)
{
    struct nml_idset cpus = {0};
    struct nml_text command = {0};

    if (!point->cpus || nml_idset_parse_list(point->cpus, &cpus) < 0 || nml_idset_is_empty(&cpus)) {
        return;
    }
    if (measurement->conditions.server.target_kind) {
        add_pin_command(notes, &measurement->conditions.server, point, &cpus);
        return;
    }
    nml_text_puts(&command, "numalens run --cpus ");
    nml_idset_write(&cpus, &command);
    nml_text_printf(&command, "%s -- CMD",
                    point->placement == NML_INTERLEAVED ? " --memory interleave" : "");
    nml_notes_add(notes, "", TR("To run a program with the placement %s:"), name_of(point).text);
    nml_notes_add_command(notes, "", &command);
}

double nml_best_queue_rate(const struct nml_measurement *queue, const struct nml_point *point)
{
    double best = 0;

    NML_FOR_EACH (other, queue->points) {
        best = fmax(best, other->model == point->model ? other->value : 0);
    }
    return best;
}

struct nml_phrase nml_note_share_of_best(const struct nml_machine *machine,
                                         const struct nml_measurement *queue,
                                         const struct nml_point *point)
{
    (void)machine;
    return nml_phrase_of(TR("%.0f %% of best"),
                         100 * point->value / nml_best_queue_rate(queue, point));
}

/* Of the undisturbed points with the same model and ring: the fastest if sign is 1, the slowest if
 * it is -1. */
static const struct nml_point *find_extreme(const struct nml_measurement *queue,
                                            const struct nml_point *like, double sign)
{
    const struct nml_point *found = NULL;

    NML_FOR_EACH (point, queue->points) {
        if (point->model == like->model && point->ring == like->ring && !point->disturbed &&
            (!found || sign * point->value > sign * found->value)) {
            found = point;
        }
    }
    return found;
}

/* It judges by the longest pipeline, with the ring that most programs have. */
void nml_conclude_queue(struct nml_notes *notes, const struct nml_machine *machine,
                        const struct nml_measurement *queue)
{
    const struct nml_point *judged = queue->points.items;
    const struct nml_point *best;
    const struct nml_point *worst;

    (void)machine;
    if (queue->points.count == 0) {
        return;
    }
    NML_FOR_EACH (point, queue->points) {
        judged = point->model > judged->model ? point : judged;
    }
    best = find_extreme(queue, judged, 1);
    worst = find_extreme(queue, judged, -1);
    if (!best || !worst) {
        nml_notes_add(notes, "",
                      TR("No winner: every run was disturbed. Try again when the host is idle."));
        return;
    }
    NML_FOR_EACH (point, queue->points) {
        if (point->model == best->model && point->placement == best->placement &&
            point->ring > best->ring && !point->disturbed) {
            nml_notes_add(notes, "",
                          TR("On %s, the tuned ring (<numalens/ring.h>) moves %.1f times as many "
                             "items as the classic ring."),
                          name_of(best).text, point->value / best->value);
        }
    }
    if (best == worst) {
        nml_notes_add(notes, "", TR("There is no other placement to compare."));
    } else {
        nml_notes_add(notes, "",
                      best->low <= worst->high
                          ? TR("With the %s ring, %s is fastest: %.1f times as fast as %s. But "
                               "the ranges of their runs overlap.")
                          : TR("With the %s ring, %s is fastest: %.1f times as fast as %s."),
                      nml_names_get(&nml_ring_kind_names, best->ring), name_of(best).text,
                      best->value / worst->value, name_of(worst).text);
    }
    add_run_command(notes, queue, best);
}

static const struct nml_point *find_standing(const struct nml_measurement *trial,
                                             enum nml_standing standing)
{
    NML_FOR_EACH (point, trial->points) {
        if (point->standing == standing) {
            return point;
        }
    }
    return NULL;
}

struct nml_phrase nml_note_standing(const struct nml_machine *machine,
                                    const struct nml_measurement *trial,
                                    const struct nml_point *point)
{
    const struct nml_point *best = find_standing(trial, NML_BEST);

    (void)machine;
    if (!point->standing || !find_standing(trial, NML_WORSE)) {
        return (struct nml_phrase){{0}};
    }
    return point->standing == NML_WORSE && best && best->value > 0
               ? nml_phrase_of(TR("worse, %+.0f %%"), 100 * (point->value / best->value - 1))
               : nml_phrase_of("%s", nml_names_get(&nml_standing_names, point->standing));
}

static void describe_server(struct nml_notes *notes, const struct nml_machine *machine,
                            const struct nml_tried_server *server)
{
    if (!server->name || !server->load_cpus) {
        return;
    }
    nml_notes_add(notes, "",
                  TR("The server, %s (process %d), was placed for each run and then put back. The "
                     "load ran on CPUs %s."),
                  server->name, server->pid, server->load_cpus);
    if (machine->counts.nodes > 1) {
        nml_notes_add(
            notes, "", "%s",
            server->pages_moved == NML_YES
                ? TR("Its pages were sent to the nodes of each placement, and back at the "
                     "end.")
                : TR("Its pages were not moved, so on other nodes its memory was remote; "
                     "--migrate moves them too. What it allocated meanwhile stays on the "
                     "node where it ran."));
    }
}

void nml_conclude_trial(struct nml_notes *notes, const struct nml_machine *machine,
                        const struct nml_measurement *trial)
{
    const struct nml_point *best = find_standing(trial, NML_BEST);
    struct nml_text tied = {0};
    bool unpinned_is_as_good = false;

    if (trial->points.count == 0) {
        return;
    }
    describe_server(notes, machine, &trial->conditions.server);
    if (!best) {
        nml_notes_add(notes, "",
                      TR("No verdict: a comparison needs two placements and five rounds."));
        return;
    }
    if (!find_standing(trial, NML_WORSE)) {
        nml_notes_add(notes, "",
                      TR("No difference was found between the placements. Use more --rounds to "
                         "detect a smaller one."));
        return;
    }
    NML_FOR_EACH (point, trial->points) {
        unpinned_is_as_good |=
            (point->placement == NML_UNPINNED || point->placement == NML_AS_FOUND) &&
            point->standing != NML_WORSE;
        if (point->standing == NML_TIED) {
            nml_text_printf(&tied, "%s%s", tied.length ? TR(", ") : "", name_of(point).text);
        }
    }
    if (tied.length > 0) {
        nml_notes_add(notes, "", TR("No single winner: %s is tied with %s."), name_of(best).text,
                      tied.data);
    } else {
        nml_notes_add(notes, "", TR("Winner: %s."), name_of(best).text);
    }
    notes->failed |= nml_text_release(&tied) < 0;
    if (unpinned_is_as_good) {
        nml_notes_add(notes, "", "%s",
                      trial->conditions.server.target_kind
                          ? TR("Moving the server brought no proven gain.")
                          : TR("Pinning the program brought no proven gain."));
    } else {
        add_run_command(notes, trial, best);
    }
}
