#include "place/members.h"

#include <stdlib.h>

int nml_find_members(const struct nml_root *root, const struct nml_selector *target,
                     struct nml_service *service, struct nml_error *error)
{
    struct nml_service_member member = {.pid = target->pid};

    if (target->kind != NML_SELECT_PID || nml_read_task(root, member.pid, 0, &member.task) < 0 ||
        member.task.inert) {
        return nml_find_service(root, target, service, error);
    }
    *service = (struct nml_service){.selector = *target};
    if (!NML_LIST_ADD(&service->members)) {
        return -ENOMEM;
    }
    *service->members.items = member;
    return 0;
}

int nml_refresh_service(const struct nml_root *root, struct nml_service *service,
                        struct nml_error *error)
{
    const struct nml_held leader = nml_hold(service->members.items);
    struct nml_service now = {0};
    int rc = service->selector.kind == NML_SELECT_PID
                 ? 0
                 : nml_find_service(root, &service->selector, &now, error);

    if (service->selector.kind <= NML_SELECT_TREE && !nml_process_lives(root, leader)) {
        rc = NML_FAIL(error, -ESRCH, "process %d has ended", leader.id);
    }
    if (rc == 0 && now.members.count > 0) {
        free(service->members.items);
        *service = now;
    } else {
        free(now.members.items);
    }
    return rc;
}
