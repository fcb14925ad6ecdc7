/* Notes on a watched program: where its cache lines came from, and what else was counted. */
#include "view/notes/notes.h"

#include <math.h>

#include "base/units.h"

#define ALL_OF_THE_TIME 0.995

double nml_share_of_fills(const struct nml_measurement *fills, const struct nml_point *point)
{
    double sum = 0;

    NML_FOR_EACH (other, fills->points) {
        sum += other->origin < NML_BEYOND_L1 ? other->value : 0;
    }
    return sum > 0 && point->origin < NML_BEYOND_L1 ? point->value / sum : (double)NAN;
}

struct nml_phrase nml_counted_time_phrase(const struct nml_point *point)
{
    return point->counted_share < ALL_OF_THE_TIME
               ? nml_phrase_of(TR("estimated from %.0f %% of the time"), 100 * point->counted_share)
               : (struct nml_phrase){{0}};
}

struct nml_phrase nml_note_share_of_fills(const struct nml_machine *machine,
                                          const struct nml_measurement *fills,
                                          const struct nml_point *point)
{
    const double share = nml_share_of_fills(fills, point);
    const struct nml_phrase counted = nml_counted_time_phrase(point);
    struct nml_phrase note = {{0}};

    (void)machine;
    if (!isnan(share)) {
        note = nml_phrase_of("%.1f %%", 100 * share);
    }
    if (counted.text[0]) {
        nml_phrase_append(&note, TR(", "), counted.text);
    }
    return note;
}

static void add_count(struct nml_notes *notes, const char *label, int64_t count, bool at_least)
{
    if (count < 0) {
        nml_notes_add(notes, label, TR("unknown"));
    } else {
        nml_notes_add(notes, label, at_least ? TR("at least %lld") : "%lld", (long long)count);
    }
}

void nml_conclude_fills(struct nml_notes *notes, const struct nml_machine *machine,
                        const struct nml_measurement *fills)
{
    const struct nml_usage *usage = &fills->usage;

    (void)machine;
    if (fills->conditions.why_no_counters) {
        nml_notes_add(notes, TR("Not counted:"), "%s", fills->conditions.why_no_counters);
    }
    if (!isnan(usage->seconds + usage->cpu_seconds)) {
        nml_notes_add(notes, TR("Time:"), TR("%.2f s elapsed, %.2f s of CPU time"), usage->seconds,
                      usage->cpu_seconds);
    } else if (!isnan(usage->seconds)) {
        nml_notes_add(notes, TR("Time:"), TR("%.2f s elapsed"), usage->seconds);
    }
    add_count(notes, TR("Migrations:"), usage->migrations, usage->migrations_sampled == NML_YES);
    add_count(notes, TR("Page faults:"), usage->page_faults, false);
    if (isnan(usage->remote_page_share)) {
        nml_notes_add(notes, TR("Remote pages:"),
                      TR("unknown (the program ended too soon, or belongs to another user)"));
    } else {
        nml_notes_add(notes, TR("Remote pages:"), TR("%.0f %% of %s"),
                      100 * usage->remote_page_share, nml_size_phrase(usage->memory_bytes).text);
    }
}
