/* Running programs. */
#pragma once

#include "view/view.h"

/* One process: its threads by L3 group and node, its pages, and its devices. */
void nml_view_process(const struct nml_page *page, const struct nml_machine *machine,
                      const struct nml_process *process);

/* One row for each process. */
void nml_view_processes(const struct nml_page *page, const struct nml_snapshot *snapshot);

/* Appends "1.2 GiB on node 0, 40 MiB on node 1". */
void nml_describe_pages(const struct nml_process *process, struct nml_text *line);

/* Says which service a process is a part of, and how to inspect that. */
void nml_view_service_pointer(const struct nml_page *page, const struct nml_process *service);
