/* The DIMM slots of a socket, with those that a finding is about marked and named. */
#include "view/html/machine.h"

#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define SLOT_PITCH 29
#define SLOTS_ACROSS 16
#define SLOT_ROW_HEIGHT 70
#define LONGEST_CHANNEL_LABEL 4
#define MOST_NAMES 16

struct board {
    struct nml_machine_drawing *drawing;
    const struct nml_dimms *dimms;
    int socket;
    /* The commonest of the machine's filled_bytes. */
    int64_t usual_bytes;
};

/* The DRAM of a filled slot's channel or, if that is not known, of the slot. */
static int64_t filled_bytes(const struct nml_dimms *dimms, const struct nml_dimm *slot)
{
    if (slot->size_bytes <= 0 || slot->persistent) {
        return 0;
    }
    return slot->channel ? nml_channel_of(dimms, slot).dram_bytes : slot->size_bytes;
}

/* Each channel counts once. Of equally common sizes, the largest is the usual one. */
static int find_usual_bytes(struct board *board)
{
    const struct nml_dimms *dimms = board->dimms;
    int64_t *sizes = calloc(dimms->count, sizeof(*sizes));
    size_t most = 0;

    if (!sizes) {
        return -ENOMEM;
    }
    for (size_t i = 0; i < dimms->count; i++) {
        const struct nml_dimm *slot = &dimms->items[i];
        const struct nml_channel channel =
            slot->channel ? nml_channel_of(dimms, slot) : (struct nml_channel){0};
        size_t same = 0;

        sizes[i] =
            slot->channel ? channel.starts_here * channel.dram_bytes : filled_bytes(dimms, slot);
        for (size_t earlier = 0; sizes[i] > 0 && earlier <= i; earlier++) {
            same += sizes[earlier] == sizes[i];
        }
        if (same > most || (same == most && sizes[i] > board->usual_bytes)) {
            most = same;
            board->usual_bytes = sizes[i];
        }
    }
    free(sizes);
    return 0;
}

static bool is_in_empty_channel(const struct board *board, const struct nml_dimm *slot)
{
    return slot->size_bytes == 0 &&
           (!slot->channel || nml_channel_of(board->dimms, slot).modules == 0);
}

static bool has_unusual_size(const struct board *board, const struct nml_dimm *slot)
{
    const int64_t bytes = filled_bytes(board->dimms, slot);

    return bytes > 0 && bytes != board->usual_bytes;
}

static bool is_slow(__attribute__((unused)) const struct board *board, const struct nml_dimm *slot)
{
    return slot->size_bytes != 0 && slot->speed_mts > 0 && slot->speed_mts < slot->rated_mts;
}

static bool concerns(const struct board *board, const struct nml_finding *finding,
                     const struct nml_dimm *slot)
{
    static const struct {
        const char *id;
        bool (*applies)(const struct board *board, const struct nml_dimm *slot);
    } tests[] = {
        {"channels-unpopulated", is_in_empty_channel},
        {"dimms-mixed", has_unusual_size},
        {"dimm-speed-below-rated", is_slow},
    };

    for (size_t i = 0; slot->socket == board->socket && i < NML_COUNT(tests); i++) {
        if (strcmp(finding->id, tests[i].id) == 0) {
            return tests[i].applies(board, slot);
        }
    }
    return false;
}

/* The findings are sorted, so the first that applies is the worst. */
static const char *class_of(const struct board *board, const struct nml_dimm *slot)
{
    NML_FOR_EACH (finding, board->drawing->snapshot->findings) {
        if (concerns(board, finding, slot)) {
            return nml_names_get(&nml_severity_names, finding->severity);
        }
    }
    return "";
}

static void put_slot(const struct board *board, const struct nml_dimm *slot, int index)
{
    struct nml_text *out = board->drawing->out;
    const int x = 2 + index % SLOTS_ACROSS * SLOT_PITCH;
    const int y = 2 + index / SLOTS_ACROSS * SLOT_ROW_HEIGHT;
    const struct nml_phrase size =
        slot->size_bytes ? nml_size_phrase(slot->size_bytes) : nml_phrase_of("%s", TR("empty"));

    nml_html(out,
             "<rect class=\"%s %s\" x=\"%d\" y=\"%d\" width=\"23\" height=\"48\" rx=\"2\">"
             "<title>%s: %s %s</title></rect>",
             slot->size_bytes ? "module" : "vacant", class_of(board, slot), x, y,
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
static void put_flag(const struct board *board, const struct nml_finding *finding)
{
    struct nml_phrase names = {{0}};
    int marked = 0;
    int named = 0;

    NML_FOR_EACH (slot, *board->dimms) {
        if (concerns(board, finding, slot) && marked++ < MOST_NAMES && slot->locator) {
            nml_phrase_append(&names, TR(", "), slot->locator);
            named++;
        }
    }
    if (named > 0 && named < marked) {
        nml_phrase_append(&names, "", nml_phrase_of(TR(" and %d more"), marked - named).text);
    }
    if (marked > 0) {
        nml_draw_flag(board->drawing, finding, finding->summary,
                      named > 0 ? nml_phrase_of(TR("Marked here: %s"), names.text).text : "");
    }
}

void nml_draw_slots(struct nml_machine_drawing *drawing, int socket)
{
    const struct nml_machine *machine = drawing->machine;
    const int slots = nml_population_of(&machine->dimms, socket).slots;
    const int width = NML_MIN(slots, SLOTS_ACROSS) * SLOT_PITCH;
    const int height = (slots + SLOTS_ACROSS - 1) / SLOTS_ACROSS * SLOT_ROW_HEIGHT;
    struct board board = {drawing, &machine->dimms, socket, 0};
    struct nml_text line = {0};
    int index = 0;

    if (slots == 0) {
        return;
    }
    drawing->out->failed |= find_usual_bytes(&board) < 0;
    nml_html(drawing->out,
             "<div class=\"slots\"><svg width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">", width,
             height, width, height);
    NML_FOR_EACH (slot, machine->dimms) {
        if (slot->socket == socket) {
            put_slot(&board, slot, index++);
        }
    }
    nml_describe_dimms(machine, socket, &line);
    nml_html(drawing->out, "</svg><p><small>%s%s: %s</small></p>", TR("DIMMs"),
             machine->dimms_listed == NML_SOME_SLOTS ? TR(" (not all slots are listed)") : "",
             nml_text_string(&line));
    NML_FOR_EACH (finding, drawing->snapshot->findings) {
        put_flag(&board, finding);
    }
    nml_html(drawing->out, "</div>\n");
    drawing->out->failed |= nml_text_release(&line) < 0;
}
