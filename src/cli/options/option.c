#include "cli/options/option.h"

#include <string.h>

#include "base/units.h"
#include "measure/request.h"

int words_add(struct words *words, const char *word)
{
    const char **slot = NML_LIST_ADD(words);

    if (!slot) {
        return -ENOMEM;
    }
    *slot = word;
    return 0;
}

static const char *choice_at(const struct option_spec *spec, const struct command *command,
                             unsigned index)
{
    if (spec->names) {
        return nml_names_get(spec->names, index + 1);
    }
    return spec->choice_at ? spec->choice_at(command, index) : NULL;
}

void option_write_choices(const struct option_spec *spec, const struct command *command,
                          const char *separator, struct nml_text *out)
{
    for (unsigned i = 0; choice_at(spec, command, i); i++) {
        nml_text_printf(out, "%s%s", i ? separator : "", choice_at(spec, command, i));
    }
}

int option_refuse(const struct option_spec *spec, const char *expected, const char *value,
                  struct nml_error *error)
{
    struct nml_text choices = {0};

    for (unsigned i = 0; !expected && choice_at(spec, NULL, i); i++) {
        const char *separator = choice_at(spec, NULL, i + 1) ? ", " : " or ";

        nml_text_printf(&choices, "%s%s", i ? separator : "", choice_at(spec, NULL, i));
    }
    nml_error_set(error, "--%s takes %s, not '%s'", spec->name,
                  expected ? expected : nml_text_string(&choices), value);
    return nml_text_release(&choices) < 0 ? -ENOMEM : -EINVAL;
}

int option_read_flag(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    (void)spec, (void)value, (void)error;
    *(bool *)member = true;
    return 0;
}

/* Underscores may group the digits. Commas may not, since "0,100" is a list elsewhere. */
int option_read_int64(const struct option_spec *spec, const char *value, void *member,
                      struct nml_error *error)
{
    const char *rest = value;
    int64_t number = 0;
    int rc = nml_string_take_number(&rest, &number);

    while (rc == 0 && number <= spec->most && *rest == '_' && strspn(rest + 1, "0123456789") == 3) {
        int64_t group;

        rest++;
        rc = nml_string_take_number(&rest, &group);
        number = number * 1000 + group;
    }
    if (rc < 0 || *rest || number < spec->least || number > spec->most) {
        return option_refuse(spec,
                             nml_phrase_of("a number from %lld to %lld", (long long)spec->least,
                                           (long long)spec->most)
                                 .text,
                             value, error);
    }
    *(int64_t *)member = number;
    return 0;
}

int option_read_int(const struct option_spec *spec, const char *value, void *member,
                    struct nml_error *error)
{
    int64_t number = *(int *)member;
    const int rc = option_read_int64(spec, value, &number, error);

    *(int *)member = (int)number;
    return rc;
}

int option_read_name(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    *(unsigned *)member = nml_names_find(spec->names, value);
    return *(unsigned *)member ? 0 : option_refuse(spec, NULL, value, error);
}

int option_read_idset(const struct option_spec *spec, const char *value, void *member,
                      struct nml_error *error)
{
    return nml_idset_parse_list(value, member) == 0 && !nml_idset_is_empty(member)
               ? 0
               : option_refuse(spec, "a list such as 0-3,8, with numbers below 8192", value, error);
}

int option_read_size(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    return nml_parse_size(value, member) == 0 && *(int64_t *)member >= NML_SMALLEST_BUFFER_BYTES
               ? 0
               : option_refuse(spec, "a size of 4K or more, such as 512M or 2G", value, error);
}

int option_read_time(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    return nml_parse_duration(value, member) == 0 && *(int64_t *)member > 0
               ? 0
               : option_refuse(spec, "a time such as 500ms, 10s or 2m", value, error);
}

static int refuse_empty(const struct option_spec *spec, struct nml_error *error)
{
    return NML_FAIL(error, -EINVAL, "the value of --%s is empty", spec->name);
}

int option_read_text(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    *(const char **)member = value;
    return *value ? 0 : refuse_empty(spec, error);
}

/* The program that gets the name would take one with a leading dash for an option. */
int option_read_host(const struct option_spec *spec, const char *value, void *member,
                     struct nml_error *error)
{
    *(const char **)member = value;
    return *value && *value != '-' ? 0
                                   : option_refuse(spec, "a host name or address", value, error);
}

int option_read_words(const struct option_spec *spec, const char *value, void *member,
                      struct nml_error *error)
{
    return *value ? words_add(member, value) : refuse_empty(spec, error);
}
