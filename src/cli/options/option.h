/* Typed tables of options. The parser, the help, the manual and the completions all read them. */
#pragma once

#include "base/error.h"
#include "base/idset.h"
#include "base/list.h"
#include "base/string.h"

struct command;
struct option_spec;

/* Stores the value, which is NULL for an option that takes none, in the option's member. */
typedef int option_reader(const struct option_spec *spec, const char *value, void *member,
                          struct nml_error *error);

struct option_spec {
    const char *name;
    /* NULL if it takes no value. */
    const char *value_name;
    const char *help;

    /* One of the OPTION_ macros below sets these. */
    option_reader *read;
    size_t offset;
    int64_t least;
    int64_t most;
    const struct nml_names *names;

    /* For choices that are not `names`: each in turn, then NULL. command may be NULL. */
    const char *(*choice_at)(const struct command *command, size_t index);
    char letter;
    /* The help ends with the list of choices. */
    bool lists_choices;
    /* It chooses the form of the output, so --format does not apply. */
    bool replaces_format;
    /* An option that `measures` cannot go with one that `skips_measuring`. */
    bool measures;
    bool skips_measuring;
    /* The devices must be mapped, even under DISCOVER_CPUS. */
    bool needs_devices;
};

/* None of `some` may be given with one of `others`. Both are names with spaces between them. */
struct option_conflict {
    const char *some;
    const char *others;
    const char *reason;
};

/* Options whose members are in one struct. Both tables end with {0}. */
struct option_group {
    const struct option_spec *options;
    /* These three may be NULL. */
    const struct option_conflict *conflicts;
    void (*init)(void *values);
    void (*release)(void *values);
    /* The struct is the invocation's common_options, and not a part of the command's. */
    bool common;
};

/* A command's use of a group. */
struct option_use {
    const struct option_group *group;
    /* Of the group's struct within the command's. */
    size_t offset;
    /* The names of the options that it takes, with spaces between them; NULL for all. */
    const char *only;
};

/* Words of the command line, which are not copied. */
struct words {
    const char **items;
    size_t count;
    bool unknown;
};

int words_add(struct words *words, const char *word);

option_reader option_read_flag, option_read_int, option_read_int64, option_read_name,
    option_read_idset, option_read_size, option_read_time, option_read_text, option_read_host,
    option_read_words;

/* clang-format off */
/* offsetof, which does not compile unless the member has this type. */
#define TYPED_OFFSET(record, member, type) \
    _Generic(((struct record *)0)->member, __typeof__(type): offsetof(struct record, member))

#define OPTION_CUSTOM(record, member, type, reader) \
    .read = (reader), .offset = TYPED_OFFSET(record, member, type)
#define OPTION_FLAG(record, member) OPTION_CUSTOM(record, member, bool, option_read_flag)
#define OPTION_INT(record, member, from, to) \
    OPTION_CUSTOM(record, member, int, option_read_int), .least = (from), .most = (to)
#define OPTION_INT64(record, member, from, to) \
    OPTION_CUSTOM(record, member, int64_t, option_read_int64), .least = (from), .most = (to)
#define OPTION_ENUM(record, member, choices) \
    OPTION_CUSTOM(record, member, unsigned, option_read_name), .names = &(choices)
#define OPTION_IDSET(record, member) OPTION_CUSTOM(record, member, struct nml_idset, option_read_idset)
#define OPTION_SIZE(record, member) OPTION_CUSTOM(record, member, int64_t, option_read_size)
#define OPTION_TIME(record, member) OPTION_CUSTOM(record, member, int64_t, option_read_time)
#define OPTION_TEXT(record, member) OPTION_CUSTOM(record, member, const char *, option_read_text)
#define OPTION_HOST(record, member) OPTION_CUSTOM(record, member, const char *, option_read_host)
#define OPTION_WORDS(record, member) OPTION_CUSTOM(record, member, struct words, option_read_words)
/* An enum that chooses the syntax of the output. */
#define OPTION_SYNTAX(record, member, choices) \
    OPTION_ENUM(record, member, choices), .lists_choices = true, .replaces_format = true
/* clang-format on */

/* Fails with "--NAME takes EXPECTED, not 'VALUE'"; with NULL, it expects one of the choices. */
int option_refuse(const struct option_spec *spec, const char *expected, const char *value,
                  struct nml_error *error);

/* Appends the values that the option takes in this command, or with NULL in any; none unless they
 * are names. */
void option_write_choices(const struct option_spec *spec, const struct command *command,
                          const char *separator, struct nml_text *out);
