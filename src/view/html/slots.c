/* The DIMM slots of a socket, with those that a finding is about marked and named. */
#include "view/html/machine.h"

#include <string.h>

#include "base/units.h"
#include "diagnose/rules/dimms/marks.h"

#define SLOT_PITCH 29
#define SLOTS_ACROSS 16
#define SLOT_ROW_HEIGHT 70
#define LONGEST_CHANNEL_LABEL 4
#define MOST_NAMES 16

static bool is_marked(const struct nml_machine *machine, const struct nml_idset *marked,
                      const struct nml_dimm *slot)
{
    return nml_idset_has(marked, (int)(slot - machine->dimms.items));
}

/* marked has a set for each severity. */
static const char *class_of(const struct nml_machine *machine, const struct nml_idset *marked,
                            const struct nml_dimm *slot)
{
    for (enum nml_severity severity = NML_PROBLEM; severity >= NML_NOTE; severity--) {
        if (is_marked(machine, &marked[severity], slot)) {
            return nml_names_get(&nml_severity_names, severity);
        }
    }
    return "";
}

static void put_slot(struct nml_text *out, const struct nml_dimm *slot, int index,
                     const char *class)
{
    const int x = 2 + index % SLOTS_ACROSS * SLOT_PITCH;
    const int y = 2 + index / SLOTS_ACROSS * SLOT_ROW_HEIGHT;
    const struct nml_phrase size =
        slot->size_bytes ? nml_size_phrase(slot->size_bytes) : nml_phrase_of("%s", TR("empty"));

    nml_html(out,
             "<rect class=\"%s %s\" x=\"%d\" y=\"%d\" width=\"23\" height=\"48\" rx=\"2\">"
             "<title>%s: %s %s</title></rect>",
             slot->size_bytes ? "module" : "vacant", class, x, y,
             slot->locator ? slot->locator : "", size.text,
             slot->size_bytes && slot->speed_mts > 0
                 ? nml_phrase_of("%d MT/s", slot->speed_mts).text
                 : "");
    if (slot->size_bytes > 0) {
        nml_html(out, "<text class=\"on-module\" x=\"%d.5\" y=\"%d\">%.3g</text>", x + 11, y + 28,
                 (double)slot->size_bytes / NML_GIB);
    }
    if (slot->channel && strlen(slot->channel) <= LONGEST_CHANNEL_LABEL) {
        nml_html(out, "<text class=\"tiny\" x=\"%d.5\" y=\"%d\">%s</text>", x + 11, y + 61,
                 slot->channel);
    }
}

/* Paper and phones show no tips, so the marked slots are also named. */
static void put_flag(struct nml_machine_drawing *drawing, int socket,
                     const struct nml_finding *finding, const struct nml_idset *slots)
{
    struct nml_phrase names = {{0}};
    int marked = 0;
    int named = 0;

    NML_FOR_EACH (slot, drawing->machine->dimms) {
        if (slot->socket == socket && is_marked(drawing->machine, slots, slot) &&
            marked++ < MOST_NAMES && slot->locator) {
            nml_phrase_append(&names, TR(", "), slot->locator);
            named++;
        }
    }
    if (named > 0 && named < marked) {
        nml_phrase_append(&names, "", nml_phrase_of(TR(" and %d more"), marked - named).text);
    }
    if (marked > 0) {
        nml_draw_flag(drawing, finding, finding->summary,
                      named > 0 ? nml_phrase_of(TR("Marked here: %s"), names.text).text : "");
    }
}

void nml_draw_slots(struct nml_machine_drawing *drawing, int socket)
{
    const struct nml_machine *machine = drawing->machine;
    const int slots = nml_population_of(&machine->dimms, socket).slots;
    const int width = NML_MIN(slots, SLOTS_ACROSS) * SLOT_PITCH;
    const int height = (slots + SLOTS_ACROSS - 1) / SLOTS_ACROSS * SLOT_ROW_HEIGHT;
    const struct nml_snapshot *snapshot = drawing->snapshot;
    struct nml_idset marked[NML_PROBLEM + 1] = {0};
    struct nml_text line = {0};
    int index = 0;

    if (slots == 0) {
        return;
    }
    NML_FOR_EACH (finding, snapshot->findings) {
        drawing->out->failed |= nml_mark_slots(snapshot, finding, &marked[finding->severity]) < 0;
    }
    nml_html(drawing->out,
             "<div class=\"slots\"><svg width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">", width,
             height, width, height);
    NML_FOR_EACH (slot, machine->dimms) {
        if (slot->socket == socket) {
            put_slot(drawing->out, slot, index++, class_of(machine, marked, slot));
        }
    }
    nml_describe_dimms(machine, socket, &line);
    nml_html(drawing->out, "</svg><p><small>%s%s: %s</small></p>", TR("DIMMs"),
             machine->dimms_listed == NML_SOME_SLOTS ? TR(" (not all slots are listed)") : "",
             nml_text_string(&line));
    NML_FOR_EACH (finding, snapshot->findings) {
        struct nml_idset own = {0};

        drawing->out->failed |= nml_mark_slots(snapshot, finding, &own) < 0;
        put_flag(drawing, socket, finding, &own);
    }
    nml_html(drawing->out, "</div>\n");
    drawing->out->failed |= nml_text_release(&line) < 0;
}
