#!/bin/sh
# Usage: layers.sh SRC
# A folder includes only itself and those before it, and only cli prints or exits.
set -eu
cd "$1"

layers='base os model analyze import discover plan diagnose apply measure compare view api cli'
status=0

complain() {
    if grep -rnE "$1" "$2"; then
        echo "layers: $2 $3" >&2
        status=1
    fi
}

for folder in */; do
    folder=${folder%/}
    case " $layers " in *" $folder "*) ;; *) echo "layers: $folder is no layer" >&2 && exit 1 ;; esac
    later=$(echo " $layers " | sed "s/.* $folder //; s/ /|/g")
    complain "^#include \"(${later}[.][.])/" "$folder" "includes a later layer"
    [ "$folder" = cli ] ||
        complain '\<(f?printf|f?puts|perror|exit|abort) *\(' "$folder" "prints or exits"
    # Only a forked child may use _exit, and only apply forks.
    [ "$folder" = apply ] || complain '\<_exit *\(' "$folder" "exits"
    case $folder in analyze | plan | diagnose | compare | view)
        complain '^#include ("os/|<(unistd|fcntl|stdio)[.]h>)' "$folder" "must do no I/O"
        ;;
    esac
done
exit "$status"
