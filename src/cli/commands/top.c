#include "cli/command.h"

const struct command top_command = {.name = "top", .summary = ""};
