/* Sockets from SMBIOS's processor records, whether read from the table or from dmidecode. */
#pragma once

#include "model/host/machine.h"

enum nml_socket_status {
    NML_SOCKET_EMPTY,
    NML_SOCKET_DISABLED,
    /* Also one that is idle, which only means that firmware did not start it itself. */
    NML_SOCKET_IN_USE,
};

/* Texts are empty where firmware does not say. */
struct nml_socket_record {
    const char *designation;
    const char *maker;
    const char *version;
    enum nml_socket_status status;
};

/* What the records so far amount to. Starts as {0}. */
struct nml_sockets {
    int in_use;
    /* Only those that name a processor. */
    int disabled;
    /* Where there is a record for each thread: the sockets' letters, as bits. */
    unsigned letters;
    struct nml_phrase model;
};

void nml_sockets_add(struct nml_sockets *sockets, const struct nml_socket_record *record);

/* Gives the machine its number of sockets and its processor's name, where it lacks them. */
int nml_sockets_describe(const struct nml_sockets *sockets, struct nml_machine *machine);
