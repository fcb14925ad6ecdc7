#!/bin/sh
# Usage: extract.sh FILE.pot: collects the texts that the source marks for translation.
set -eu
cd "$(dirname "$0")/.."
find src -name '*.c' | LC_ALL=C sort | LC_ALL=C xgettext --files-from=- --from-code=UTF-8 \
    --no-location --keyword=TR --keyword=TR_LATER --keyword=TRN:1,2 \
    --flag=TRN:1:pass-c-format --flag=TRN:2:pass-c-format \
    --flag=TR:1:pass-c-format --flag=nml_phrase_of:1:c-format --flag=nml_text_printf:2:c-format \
    --flag=nml_check_say:3:c-format --flag=add_clause:2:c-format --width=100 -o "$1"
