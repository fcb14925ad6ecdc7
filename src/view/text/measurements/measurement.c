#include "view/kinds.h"
#include "view/text/blocks.h"

#define INDENT 2

void nml_view_measurement(const struct nml_page *page, const struct nml_machine *machine,
                          const struct nml_measurement *measurement)
{
    const struct nml_cautions cautions = nml_cautions_of(measurement);
    struct nml_text conditions = {0};

    nml_text_puts(page->out, "\n");
    nml_put(page, NML_BOLD, nml_title_of(measurement->kind, measurement->unit).text);
    nml_text_printf(page->out, "%s\n", nml_subtitle_of(measurement).text);
    if (measurement->points.count > 0) {
        nml_kind_view_of(measurement->kind)->text_picture(page, machine, measurement);
    }
    nml_put_notes(page, nml_explanation_of(machine, measurement), INDENT);
    nml_describe_conditions(measurement, &conditions);
    if (conditions.length > 0) {
        nml_text_repeat(page->out, " ", INDENT);
        nml_put_paragraph(page, NML_FAINT, INDENT, nml_text_string(&conditions));
    }
    page->out->failed |= nml_text_release(&conditions) < 0;
    for (const char *const *caution = cautions.items; *caution; caution++) {
        nml_text_repeat(page->out, " ", INDENT);
        nml_put_paragraph(page, NML_YELLOW, 2 * (size_t)INDENT, *caution);
    }
    nml_put_notes(page, nml_conclusion_of(machine, measurement), INDENT);
}
