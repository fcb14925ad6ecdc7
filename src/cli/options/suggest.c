#include "cli/options/suggest.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_WORD 40
#define LEAST_PREFIX 3

struct guess {
    struct nml_phrase typed;
    struct nml_phrase best;
    size_t distance;
};

/* Letters to add, drop, change or swap with their neighbour. */
static size_t edit_distance(const char *a, const char *b)
{
    const size_t rows = strnlen(a, LONGEST_WORD);
    const size_t columns = strnlen(b, LONGEST_WORD);
    size_t steps[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;

            if (i > 0 && j > 0) {
                least = NML_MIN(steps[i - 1][j], steps[i][j - 1]) + 1;
                least = NML_MIN(least, steps[i - 1][j - 1] +
                                           (tolower((unsigned char)a[i - 1]) != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                least = NML_MIN(least, steps[i - 2][j - 2] + 1);
            }
            steps[i][j] = least;
        }
    }
    return steps[rows][columns];
}

static struct guess begin(const char *word)
{
    const char *name = word + strspn(word, "-");
    const size_t length = strcspn(name, "=");

    /* If over a third of its letters differ, it is another word. */
    return (struct guess){.typed = nml_phrase_of("%.*s", (int)length, name),
                          .distance = (length + 1) / 3 + 1};
}

static void consider(struct guess *guess, const char *dashes, const char *name)
{
    const size_t common = NML_MIN(strlen(name), strlen(guess->typed.text));
    size_t distance = edit_distance(guess->typed.text, name);

    if (common >= LEAST_PREFIX && strncmp(name, guess->typed.text, common) == 0) {
        distance = NML_MIN(distance, 1);
    }
    if (distance < guess->distance) {
        guess->distance = distance;
        guess->best = nml_phrase_of(" (did you mean %s%s?)", dashes, name);
    }
}

static void consider_options(struct guess *guess, const struct command *command)
{
    for (struct option_cursor at = {0}; next_option(command, &at);) {
        consider(guess, "--", at.spec->name);
    }
}

struct nml_phrase suggest_command(const char *word)
{
    struct guess guess = begin(word);

    for (size_t i = 0; command_at(i); i++) {
        consider(&guess, "", command_at(i)->name);
    }
    consider_options(&guess, command_at(0));
    return guess.best;
}

struct nml_phrase suggest_option(const struct command *command, const char *word)
{
    struct guess guess = begin(word);

    for (size_t i = 0; command_at(i); i++) {
        if (!command || command_at(i) == command) {
            consider_options(&guess, command_at(i));
        }
    }
    for (size_t i = 0; command && flag_of(command, i); i++) {
        if (nml_string_starts_with(flag_of(command, i)->name, "--")) {
            consider(&guess, "--", flag_of(command, i)->name + 2);
        }
    }
    return guess.best;
}
