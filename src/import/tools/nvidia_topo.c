#include "import/paste.h"

static bool claims(const struct nml_paste *paste)
{
    (void)paste;
    return false;
}

const struct nml_importer nml_nvidia_topo_importer = {"nvidia-smi topo -m", claims, NULL};
