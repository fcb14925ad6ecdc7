#pragma once

#include "model/host/settings.h"

/* Reads one line of /proc/mounts or of mount's output. -EINVAL if it is neither. */
int nml_read_mount_line(const char *line, struct nml_settings *settings);
