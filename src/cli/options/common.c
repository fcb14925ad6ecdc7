#include "cli/options/common.h"

#include <stdlib.h>
#include <string.h>

#include "cli/terminal.h"
#include "import/excerpt.h"

static const char *const languages[] = {[NML_ENGLISH] = "en", [NML_CHINESE] = "zh"};
static const struct nml_names language_names = NML_NAMES(languages);

static const struct nml_format *format_named(const char *name)
{
    size_t index = 0;

    while (nml_format_at(index) && strcmp(nml_format_at(index)->name, name) != 0) {
        index++;
    }
    return nml_format_at(index);
}

static const char *format_name_at(const struct command *command, size_t index)
{
    for (size_t i = 0; nml_format_at(i); i++) {
        if ((!command || command->contents & nml_format_at(i)->contents) && index-- == 0) {
            return nml_format_at(i)->name;
        }
    }
    return NULL;
}

static int read_format(const struct option_spec *spec, const char *value, void *member,
                       struct nml_error *error)
{
    *(const struct nml_format **)member = format_named(value);
    return format_named(value) ? 0 : option_refuse(spec, NULL, value, error);
}

static void release_inputs(void *values)
{
    free(((struct common_options *)values)->from.items);
}

static const struct option_spec inputs[] = {
    {"from", "PATH",
     TR_LATER(
         "read another machine's data, and measure nothing: the output of lscpu, numactl, MLC, "
         "dmidecode and others, a snapshot, hwloc XML, a sosreport, or a copy of sys/ and "
         "proc/; can be repeated; - is standard input"),
     OPTION_WORDS(common_options, from), .skips_measuring = true},
    {"machine", "N", TR_LATER("of several machines or states in the input, use the Nth"),
     OPTION_INT(common_options, machine, 1, NML_MOST_MACHINES)},
    {0},
};
const struct option_group input_options = {
    .options = inputs, .release = release_inputs, .common = true};

static const struct option_spec outputs[] = {
    {"format", "NAME", TR_LATER("the output format"),
     OPTION_CUSTOM(common_options, format, const struct nml_format *, read_format),
     .choice_at = format_name_at, .lists_choices = true},
    {"json", NULL, TR_LATER("the same as --format json: a snapshot that --from can read"),
     OPTION_FLAG(common_options, json)},
    {"output", "FILE",
     TR_LATER("write the result to FILE, in the format that its suffix names, such as .json"),
     OPTION_TEXT(common_options, output_path), .letter = 'o'},
    {"lang", "NAME", TR_LATER("the language: en or zh (default: from the locale)"),
     OPTION_ENUM(common_options, language, language_names)},
    {"verbose", NULL, TR_LATER("show more detail"), OPTION_FLAG(common_options, verbose),
     .letter = 'v'},
    {"help", NULL, TR_LATER("show this help"), OPTION_FLAG(common_options, help), .letter = 'h'},
    {"version", NULL, TR_LATER("show the version"), OPTION_FLAG(common_options, version)},
    {0},
};
const struct option_group output_options = {.options = outputs, .common = true};

static const struct option_spec page_specs[] = {
    {"title", "TEXT", TR_LATER("the title of the HTML page; an error with any other format"),
     OPTION_TEXT(common_options, title)},
    {0},
};
const struct option_group page_options = {.options = page_specs, .common = true};

static const struct nml_format *format_of_path(const char *path)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;

    for (size_t i = 0; suffix && nml_format_at(i); i++) {
        if (nml_format_at(i)->suffix && strcasecmp(nml_format_at(i)->suffix, suffix) == 0) {
            return nml_format_at(i);
        }
    }
    return NULL;
}

static int refuse_format(const struct command *command, const struct nml_format *format,
                         struct nml_error *error)
{
    struct nml_text names = {0};

    option_write_choices(&outputs[0], command, ", ", &names);
    nml_error_set(error, "%s has no %s format (it has: %s)%s", command->name, format->name,
                  nml_text_string(&names),
                  format->contents & NML_CONTENT_REPORT ? "; numalens report writes a page" : "");
    return nml_text_release(&names) < 0 ? -ENOMEM : -EINVAL;
}

static int settle_format(const struct command *command, bool is_replaced,
                         struct common_options *options, struct nml_error *error)
{
    const struct nml_format *json = format_named("json");
    const struct nml_format *by_suffix = is_replaced ? NULL : format_of_path(options->output_path);

    if (options->json && options->format && options->format != json) {
        return NML_FAIL(error, -EINVAL, "--json cannot be used with --format %s",
                        options->format->name);
    }
    if (options->json || options->format) {
        options->format = options->json ? json : options->format;
        return command->contents & options->format->contents
                   ? 0
                   : refuse_format(command, options->format, error);
    }
    if (by_suffix && command->contents & by_suffix->contents) {
        options->format = by_suffix;
        return 0;
    }
    for (size_t i = 0; !options->format; i++) {
        const struct nml_format *format = nml_format_at(i);

        options->format =
            format->for_people && command->contents & format->contents ? format : NULL;
    }
    /* Only a warning, since scripts may already give their files such names. */
    if (by_suffix && refuse_format(command, by_suffix, error) == -EINVAL) {
        terminal_say("warning: the file is written as %s, because %s", options->format->name,
                     error->message);
        *error = (struct nml_error){{0}};
    }
    return 0;
}

int choose_format(const struct command *command, bool is_replaced, struct common_options *options,
                  struct nml_error *error)
{
    const int rc = settle_format(command, is_replaced, options, error);

    if (rc == 0 && options->title && options->format != format_named("html")) {
        return NML_FAIL(error, -EINVAL,
                        "--title is for an HTML page, but the format is %s; give -o FILE.html or "
                        "--format html",
                        options->format->name);
    }
    return rc;
}
