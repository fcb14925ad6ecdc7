/* Gathers each finding of a fleet once, with the hosts that have it. */
#include "fleet/peers.h"

#include <stdlib.h>
#include <string.h>

static bool are_same_kind(const struct nml_finding *a, const struct nml_finding *b)
{
    return a->severity == b->severity && strcmp(a->id, b->id) == 0;
}

static const struct nml_finding *finding_of_same_kind(const struct nml_peer *peer,
                                                      const struct nml_finding *wanted)
{
    NML_FOR_EACH (finding, peer->profile->findings) {
        if (are_same_kind(finding, wanted)) {
            return finding;
        }
    }
    return NULL;
}

/* The example is a finding of the first peer. scratch has room for all the peers. */
static int add_common_finding(struct nml_peer **peers, size_t count,
                              const struct nml_finding *example, struct nml_peer **scratch,
                              struct nml_fleet *fleet)
{
    struct nml_common_finding *common =
        nml_record_add(&nml_common_finding_schema, &fleet->findings);
    size_t hosts = 0;

    if (!common) {
        return -ENOMEM;
    }
    common->alike = true;
    for (size_t i = 0; i < count; i++) {
        const struct nml_finding *own = finding_of_same_kind(peers[i], example);

        scratch[hosts] = peers[i];
        hosts += own != NULL;
        common->alike &= !own || nml_string_compare(own->summary, example->summary) == 0;
    }
    common->hosts = (int)hosts;
    return nml_finding_copy(&common->finding, example) < 0 ||
                   nml_string_set(&common->example, peers[0]->profile->name) < 0
               ? -ENOMEM
               : nml_peers_range(scratch, hosts, &common->range);
}

static bool is_listed(const struct nml_fleet *fleet, const struct nml_finding *finding)
{
    NML_FOR_EACH (common, fleet->findings) {
        if (are_same_kind(&common->finding, finding)) {
            return true;
        }
    }
    return false;
}

int nml_gather_findings(struct nml_peer **peers, size_t count, struct nml_fleet *fleet)
{
    struct nml_peer **scratch = calloc(count + 1, sizeof(struct nml_peer *));
    int rc = scratch ? 0 : -ENOMEM;

    for (enum nml_severity severity = NML_PROBLEM; severity >= NML_NOTE; severity--) {
        for (size_t i = 0; i < count; i++) {
            NML_FOR_EACH (finding, peers[i]->profile->findings) {
                if (rc == 0 && finding->severity == severity && !is_listed(fleet, finding)) {
                    rc = add_common_finding(peers + i, count - i, finding, scratch, fleet);
                }
            }
        }
    }
    free(scratch);
    return rc;
}
