/* The memory modules, socket by socket. */
#include "view/text/machine_parts.h"

#include "base/units.h"
#include "hardware/platforms.h"

static void describe_type(const char *type, int speed_mts, struct nml_text *line)
{
    if (speed_mts <= 0) {
        nml_text_puts(line, type);
    } else if (type) {
        nml_text_printf(line, TR("%s at %d MT/s"), type, speed_mts);
    } else {
        nml_text_printf(line, "%d MT/s", speed_mts);
    }
}

/* Firmware may list channels that the processor does not have. */
static int count_channels(const struct nml_machine *machine, int socket,
                          const struct nml_population *population)
{
    const int most = socket >= 0 ? nml_platform_of(machine)->channels : 0;

    return most > 0 && population->filled_channels <= most ? NML_MIN(population->channels, most)
                                                           : population->channels;
}

void nml_describe_dimms(const struct nml_machine *machine, int socket, struct nml_text *line)
{
    const struct nml_dimms *dimms = &machine->dimms;
    const struct nml_population population = nml_population_of(dimms, socket);
    const char *type = NULL;
    int speed_mts = INT_MAX;
    bool sizes_known = true;

    if (population.modules == 0 && machine->counts.packages > 0 &&
        socket >= machine->counts.packages) {
        nml_text_printf(
            line,
            TRN("no processor; %d empty slot", "no processor; %d empty slots", population.slots),
            population.slots);
        return;
    }
    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->socket == socket && dimm->size_bytes != 0) {
            type = type || dimm->persistent ? type : dimm->type;
            speed_mts = NML_MIN(speed_mts, dimm->speed_mts);
            sizes_known = sizes_known && dimm->size_bytes > 0;
        }
    }
    nml_text_puts(line, !sizes_known             ? TR("sizes unknown")
                        : population.modules > 0 ? nml_modules_phrase(dimms, socket).text
                                                 : TR("none"));
    speed_mts = speed_mts < INT_MAX ? speed_mts : NML_UNKNOWN;
    if (type || speed_mts > 0) {
        nml_text_puts(line, TR("; "));
        describe_type(type, speed_mts, line);
    }
    nml_text_puts(line, TR("; "));
    if (machine->dimms_listed == NML_FILLED_SLOTS) {
        nml_text_puts(line, TR("from EDAC, which does not list empty slots"));
        return;
    }
    if (!sizes_known || machine->dimms_listed == NML_SOME_SLOTS) {
        nml_text_printf(line, TRN("%d slot listed", "%d slots listed", population.slots),
                        population.slots);
        return;
    }
    nml_text_printf(line, TRN("%d of %d slot filled", "%d of %d slots filled", population.slots),
                    population.modules, population.slots);
    if (population.channels >= 0) {
        const int channels = count_channels(machine, socket, &population);

        nml_text_puts(line, TR(", "));
        nml_text_printf(line, TRN("%d of %d channel filled", "%d of %d channels filled", channels),
                        population.filled_channels, channels);
    }
}

/* The cell is empty if the number is unknown. */
static void add_number(struct nml_table *table, enum nml_ink ink, int number,
                       struct nml_phrase cell)
{
    nml_table_add(table, NML_LEFT, ink, number > 0 ? cell.text : "");
}

static void put_each(const struct nml_page *page, const struct nml_dimms *dimms)
{
    struct nml_table table = {0};

    NML_FOR_EACH (dimm, *dimms) {
        const enum nml_ink ink = dimm->size_bytes ? NML_PLAIN : NML_FAINT;

        nml_table_add(&table, NML_LEFT, ink, dimm->locator ? dimm->locator : TR("unnamed"));
        nml_table_add(&table, NML_LEFT, ink,
                      dimm->channel ? nml_phrase_of(TR("channel %s"), dimm->channel).text : "");
        nml_table_add(&table, NML_RIGHT, ink,
                      dimm->size_bytes ? nml_size_phrase(dimm->size_bytes).text : TR("empty"));
        nml_table_add(&table, NML_LEFT, ink,
                      dimm->persistent ? TR("persistent")
                                       : nml_phrase_of("%s", dimm->type ? dimm->type : "").text);
        add_number(&table, ink, dimm->ranks,
                   nml_phrase_of(TRN("%d rank", "%d ranks", dimm->ranks), dimm->ranks));
        add_number(&table, ink, dimm->speed_mts, nml_phrase_of("%d MT/s", dimm->speed_mts));
        add_number(&table, ink, dimm->rated_mts,
                   nml_phrase_of(TR("rated for %d MT/s"), dimm->rated_mts));
        nml_table_end_row(&table);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}

void nml_view_dimms(const struct nml_page *page, const struct nml_machine *machine)
{
    struct nml_entries entries = {0};

    /* A hypervisor's DIMMs are not real. */
    if (machine->dimms.count == 0 ||
        (machine->virtual_machine == NML_YES && !page->style.verbose)) {
        return;
    }
    nml_put_section_title(page, TR("DIMMs"),
                          machine->dimms_listed == NML_SOME_SLOTS ? TR("not all slots are listed")
                                                                  : NULL);
    for (int socket = INT_MIN; nml_next_socket(&machine->dimms, &socket);) {
        struct nml_text line = {0};

        nml_describe_dimms(machine, socket, &line);
        nml_entries_add(&entries, socket >= 0 ? nml_phrase_of(TR("Socket %d:"), socket).text : "",
                        &line);
    }
    nml_put_entries(page, &entries);
    if (page->style.verbose) {
        put_each(page, &machine->dimms);
    }
}
