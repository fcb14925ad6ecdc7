#include "api/objects.h"

#include <string.h>

static _Thread_local struct nml_error last;

const char *numalens_version(void)
{
    return NUMALENS_VERSION;
}

int numalens_version_number(void)
{
    return NUMALENS_VERSION_NUMBER;
}

const char *numalens_error(void)
{
    return last.message;
}

int nml_api_result(int rc, const struct nml_error *error)
{
    if (rc < 0) {
        nml_error_set(&last, "%s", error && error->message[0] ? error->message : strerror(-rc));
    }
    return NML_MIN(rc, 0);
}
