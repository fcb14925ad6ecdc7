/* list_events VENDOR FAMILY MODEL: prints the name, event and umask of each fill event. */
#include <stdio.h>
#include <stdlib.h>

#include "workload/fill_events.h"

int main(int argc, char **argv)
{
    struct nml_machine machine = {0};

    if (argc != 4) {
        return 2;
    }
    machine.vendor = argv[1];
    machine.architecture = argv[1];
    machine.cpu_family = (int)strtol(argv[2], NULL, 10);
    machine.cpu_model = (int)strtol(argv[3], NULL, 16);
    for (const struct nml_fill_event *event = nml_fill_events_of(&machine).items;
         event && event->origin; event++) {
        printf("%s 0x%x 0x%x\n", event->name, (unsigned)event->event.config & 0xff,
               (unsigned)event->event.config >> 8);
    }
    return 0;
}
