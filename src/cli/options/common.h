/* The options that are about numalens's input and output, whatever the command does. */
#pragma once

#include "cli/command.h"
#include "cli/options/target.h"

struct common_options {
    struct words from;
    struct target_options target;
    /* From 1; 0 if none was picked. */
    int machine;
    /* After parsing, never NULL. */
    const struct nml_format *format;
    bool json;
    const char *output_path;
    const char *title;
    /* 0 leaves it to the locale. */
    enum nml_language language;
    bool verbose;
    bool help;
    bool version;
};

extern const struct option_group input_options;
extern const struct option_group output_options;
extern const struct option_group page_options;

/* clang-format off */
#define INPUT_OPTIONS {.group = &input_options}
#define OUTPUT_OPTIONS {.group = &output_options}
#define PAGE_OPTIONS {.group = &page_options}
#define SOME_OUTPUT_OPTIONS(names) {.group = &output_options, .only = names " help version"}
/* clang-format on */

/*
 * Settles the format: the one asked for, or the one that -o's suffix names, or the command's first.
 * is_replaced says that an option such as --as has chosen the form of the output.
 */
int choose_format(const struct command *command, bool is_replaced, struct common_options *options,
                  struct nml_error *error);
