/* What plan, run and pin share. */
#pragma once

#include "cli/session.h"

struct nml_plan_request placement_request(const struct invocation *invocation);

/* Makes the snapshot's plan; with --instance, only that one is kept. */
int placement_make(struct session *session, const struct nml_plan_request *request);

/*
 * Launchers take turns from before they look who holds what until they hold something themselves.
 * Returns what to give to placement_end_turn.
 */
int placement_wait_turn(const struct session *session);
void placement_end_turn(int turn);

/* Only gives the snapshot what planning needs. */
int placement_prepare(struct session *session, const struct nml_plan_request *request);

/* Plans, and binds this process, so that a program that it starts is placed. */
int placement_bind_self(struct session *session);

/* Says why exec failed with this errno, and returns the exit status for that. */
int placement_refuse_program(struct session *session, int code);
