/* The HTML format: the template, the heading and the footer around each kind of body. */
#include "view/html/html.h"

#include <stdlib.h>
#include <string.h>

#include "base/assets.h"
#include "numalens/numalens.h"

static void fill_template(struct nml_text *out, const char *title, const char *body)
{
    const char *rest = nml_asset_page_html;

    for (const char *gap; (gap = strstr(rest, "{{")); rest = strstr(gap, "}}") + 2) {
        nml_text_add(out, rest, (size_t)(gap - rest));
        if (nml_string_starts_with(gap, "{{title")) {
            nml_html(out, "%s", title);
        } else if (nml_string_starts_with(gap, "{{language")) {
            nml_text_puts(out, nml_language_in_use() == NML_CHINESE ? "zh-CN" : "en");
        } else if (nml_string_starts_with(gap, "{{maker")) {
            nml_html(out, "%s",
                     nml_phrase_of(TR("Made by numalens %d.%d.%d"), NUMALENS_VERSION_MAJOR,
                                   NUMALENS_VERSION_MINOR, NUMALENS_VERSION_PATCH)
                         .text);
        } else {
            nml_text_puts(out, nml_string_starts_with(gap, "{{style") ? nml_asset_page_css : body);
        }
    }
    nml_text_puts(out, rest);
}

static nml_page_writer *writer_for(unsigned contents)
{
    if (contents & NML_CONTENT_DIFF) {
        return nml_html_diff;
    }
    if (contents & NML_CONTENT_SHARING) {
        return nml_html_optimization;
    }
    return contents & NML_CONTENT_FLEET ? nml_html_fleet : nml_html_report;
}

static void write_page(struct nml_text *out, const struct nml_result *result)
{
    struct nml_text body = {0};
    const struct nml_phrase name = writer_for(result->contents)(&body, result);
    char *title = NULL;

    if (nml_string_set(&title, result->title ? result->title : name.text) == 0) {
        fill_template(out, title, nml_text_string(&body));
    }
    out->failed |= nml_text_release(&body) < 0 || !title;
    free(title);
}

const struct nml_format nml_html_format = {
    .name = "html",
    .suffix = ".html",
    .contents = NML_CONTENT_REPORT | NML_CONTENT_DIFF | NML_CONTENT_FLEET | NML_CONTENT_SHARING,
    .for_people = true,
    .write = write_page,
};
