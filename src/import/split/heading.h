/* What the lines between outputs say about whose output follows. */
#pragma once

#include "import/text/lines.h"

/* From the weakest sign of another machine to the strongest. */
enum nml_heading_kind {
    NML_NO_HEADING,
    NML_PROSE,
    /* "### Latency" */
    NML_TOPIC,
    /* "## Dell", but also "## Background" */
    NML_TITLE,
    /* "On another server we get:" */
    NML_ANOTHER,
    /* "After the BIOS update:" */
    NML_STATE,
    /* "Server B", "==> alpha <==" */
    NML_LABEL,
    /* "## EPYC 7763" */
    NML_MODEL,
    /* "==> db01 <==", and what Ansible, pssh and uname -a print */
    NML_HOST,
};

/* A piece of a line. */
struct nml_words {
    const char *start;
    size_t length;
};

struct nml_heading {
    enum nml_heading_kind kind;
    /* Without the marks around it. */
    struct nml_words words;
};

/* previous is the line before it, or "". */
struct nml_heading nml_heading_of(const struct nml_line *line, const char *previous);

/* The host that a command ran on, by its prompt or its ssh. Empty if the line names none. */
struct nml_words nml_host_of_command(const char *line);

/* Whether it names a tool or a subject, and so no host: "lscpu", "numa". */
bool nml_is_topic(struct nml_words name);

/* Equal for "db01" and "DB01.example.org"; 0 for no words. */
uint64_t nml_name_key(struct nml_words name);

/* For names of one key: whether both have a domain, and not the same. */
bool nml_domains_differ(struct nml_words a, struct nml_words b);

/* Whether the words and a processor's name have a model number in common, such as 7280. */
bool nml_words_name_model(struct nml_words words, const char *model);
