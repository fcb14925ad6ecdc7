#!/bin/sh
# Usage: layers.sh SRC
# A folder includes only itself and those before it, only cli prints or exits, and none has too many files.
set -eu
cd "$1"

layers='base os model analyze import discover hardware plan diagnose load place measure workload fleet view api cli'
most_files=25
status=0

# complain WHAT PATTERN FOLDER [GREP OPTION]...
complain() {
    what=$1 pattern=$2
    shift 2
    if grep -rnE "$pattern" "$@"; then
        echo "layers: $1 $what" >&2
        status=1
    fi
}

for folder in */; do
    folder=${folder%/}
    case " $layers " in *" $folder "*) ;; *) echo "layers: $folder is not in the list of layers" >&2 && exit 1 ;; esac
    later=$(echo " $layers " | sed "s/.* $folder //; s/ /|/g")
    complain "includes a later layer" "^#include \"(${later}[.][.])/" "$folder"
    [ "$folder" = cli ] ||
        complain "prints or exits" '\<(f?printf|f?puts|perror|exit|abort) *\(' "$folder"
    complain "forks or exits outside os/spawn" '\<(_exit|fork) *\(' "$folder" --exclude-dir=spawn
    [ "$folder" = load ] ||
        complain "must load through load/load.h" '^#include "load/(join|source|xml_subprocess)[.]h"' "$folder"
    case $folder in analyze | hardware | plan | diagnose | fleet | view)
        # In fleet, only the files that fetch the snapshots may do I/O.
        complain "must do no I/O" '^#include ("os/|<(unistd|fcntl|stdio)[.]h>)' "$folder" \
            --exclude='collect*' --exclude='read_*'
        ;;
    esac
done

crowded=$(find . -name '*.[ch]' | sed 's,/[^/]*$,,' | sort | uniq -c | awk -v most=$most_files '$1 > most')
[ -z "$crowded" ] || { echo "layers: over $most_files C files in: $crowded" >&2 && status=1; }
exit "$status"
