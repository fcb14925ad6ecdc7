#include "api/objects.h"

#include <string.h>

static _Thread_local struct nml_error last;

const char *numalens_version(void)
{
    return NUMALENS_VERSION;
}

const char *numalens_error(void)
{
    return last.message;
}

int nml_api_result(int rc, const struct nml_error *error)
{
    if (rc < 0) {
        nml_error_set(&last, "%s",
                      rc == -ENOMEM || !error || !error->message[0] ? strerror(-rc)
                                                                    : error->message);
    }
    return NML_MIN(rc, 0);
}
