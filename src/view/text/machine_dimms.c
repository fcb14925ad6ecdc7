/* The memory modules, socket by socket. */
#include "view/text/machine_parts.h"

#include "base/units.h"

void nml_describe_dimms(const struct nml_machine *machine, int socket, struct nml_text *line)
{
    const struct nml_dimms *dimms = &machine->dimms;
    const struct nml_population population = nml_population_of(dimms, socket);
    const char *type = NULL;
    int speed_mts = INT_MAX;

    NML_FOR_EACH (dimm, *dimms) {
        if (dimm->socket == socket && dimm->size_bytes != 0) {
            type = type || dimm->persistent ? type : dimm->type;
            speed_mts = NML_MIN(speed_mts, dimm->speed_mts);
        }
    }
    nml_text_puts(line,
                  population.modules > 0 ? nml_modules_phrase(dimms, socket).text : TR("none"));
    if (type || (speed_mts > 0 && speed_mts < INT_MAX)) {
        nml_text_printf(line, "; %s%s%s", type ? type : "", type && speed_mts > 0 ? TR(" at ") : "",
                        speed_mts > 0 ? nml_phrase_of("%d MT/s", speed_mts).text : "");
    }
    if (machine->dimms_listed == NML_FILLED_SLOTS) {
        nml_text_puts(line, TR("; by EDAC, which shows no empty slots"));
        return;
    }
    nml_text_printf(line, TR("; %d of %d slots"), population.modules, population.slots);
    if (population.channels >= 0) {
        nml_text_printf(line, TR(", %d of %d channels"), population.filled_channels,
                        population.channels);
    }
}

static struct nml_phrase number_or_blank(const char *unit, int number)
{
    return number > 0 ? nml_phrase_of("%d %s", number, unit) : nml_phrase_of("%s", "");
}

static void put_each(const struct nml_page *page, const struct nml_dimms *dimms)
{
    struct nml_table table = {0};

    NML_FOR_EACH (dimm, *dimms) {
        const enum nml_ink ink = dimm->size_bytes ? NML_PLAIN : NML_FAINT;

        nml_table_add(&table, NML_LEFT, ink, dimm->locator ? dimm->locator : TR("unnamed"));
        nml_table_add(&table, NML_RIGHT, ink,
                      dimm->size_bytes ? nml_size_phrase(dimm->size_bytes).text : TR("empty"));
        nml_table_add(&table, NML_LEFT, ink,
                      dimm->persistent ? TR("persistent")
                                       : nml_phrase_of("%s", dimm->type ? dimm->type : "").text);
        nml_table_add(&table, NML_LEFT, ink,
                      number_or_blank(dimm->ranks == 1 ? "rank" : "ranks", dimm->ranks).text);
        nml_table_add(&table, NML_LEFT, ink, number_or_blank("MT/s", dimm->speed_mts).text);
        nml_table_add(&table, NML_LEFT, ink, number_or_blank(TR("rated"), dimm->rated_mts).text);
        nml_table_end_row(&table);
    }
    nml_text_puts(page->out, "\n");
    nml_put_table(page, &table, 2);
}

void nml_view_dimms(const struct nml_page *page, const struct nml_machine *machine)
{
    struct nml_entries entries = {0};

    /* A hypervisor's are made up. */
    if (machine->dimms.count == 0 ||
        (machine->virtual_machine == NML_YES && !page->style.verbose)) {
        return;
    }
    nml_text_puts(page->out, "\n");
    nml_put(page, NML_BOLD, TR("DIMMs"));
    nml_text_puts(page->out, machine->dimms_listed == NML_SOME_SLOTS
                                 ? TR(" (not all slots are listed)\n")
                                 : "\n");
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
