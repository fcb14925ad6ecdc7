#!/bin/sh
# Usage: extract.sh FILE.pot: collects the texts that the source marks for translation.
set -eu
cd "$(dirname "$0")/.."
LC_ALL=C xgettext --from-code=UTF-8 --add-location=file --keyword=TR --keyword=TR_LATER \
    --flag=TR:1:pass-c-format --flag=nml_phrase_of:1:c-format --flag=nml_text_printf:2:c-format \
    --flag=nml_check_say:3:c-format --flag=add_clause:2:c-format --width=100 -o "$1" src/*/*.c
