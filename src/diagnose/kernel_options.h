/* Reading the kernel command line, and advising a change to it. */
#pragma once

#include "diagnose/check.h"

/* A word within the command line, to print with "%.*s". Its length is 0 if there is none. */
struct nml_kernel_option {
    const char *start;
    int length;
};

/* The last word that begins with prefix. Words after "--" belong to init, and do not count. */
struct nml_kernel_option nml_find_kernel_option(const struct nml_settings *settings,
                                                const char *prefix);

/* Whether the option is there as spelled, and no later one of the same name overrules it. */
bool nml_has_kernel_option(const struct nml_settings *settings, const char *option);

/* Adds to the remedy the commands that remove and add options, which spaces separate; or NULL. */
void nml_advise_changing_options(struct nml_check *check, const char *removed, const char *added);
void nml_advise_removing_options(struct nml_check *check, const char *options);

void nml_skip_without_command_line(struct nml_check *check);
