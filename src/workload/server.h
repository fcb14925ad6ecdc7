/* A running server under trial: it is put in each placement for one run of a load, and back. */
#pragma once

#include "place/running.h"
#include "place/undo.h"
#include "plan/candidates.h"

/* The caller sets the first three members, and zeroes the rest. */
struct nml_server {
    struct nml_selector target;
    /* Its pages follow it to each placement. */
    bool migrate;
    /* Where the load runs, in every placement. If unknown, some cores of each node are chosen. */
    struct nml_idset load_cpus;

    struct nml_root root;
    struct nml_machine *machine;
    struct nml_service service;
    struct nml_held leader;
    struct nml_process before;
    struct nml_moves moves;
    struct nml_guard guard;
};

/*
 * Finds it, and lists its placements, the present one first. None has a CPU of the load. It moves
 * nothing. Whatever it returns, the server must be closed.
 */
int nml_server_open(struct nml_server *server, struct nml_snapshot *snapshot,
                    const struct nml_place_request *request, struct nml_candidates *candidates,
                    struct nml_error *error);

/* Both return -ESRCH once it has ended or restarted: a new one would not be warm. */
int nml_server_place(struct nml_server *server, const struct nml_candidate *candidate,
                     struct nml_error *error);

/* Puts the threads back, whether placing succeeded or not. -ENOTRECOVERABLE if it cannot. */
int nml_server_unplace(struct nml_server *server, struct nml_error *error);

/* Puts the pages back too. After a failure, moves.path is still there. Then release it. */
int nml_server_close(struct nml_server *server, struct nml_error *error);
void nml_server_release(struct nml_server *server);
