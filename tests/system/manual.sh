#!/bin/sh
# shellcheck disable=SC2016,SC2317 # the other shells expand these; attempt calls the functions
# The manual page in groff, and the completions in their shells.
. "$(dirname "$0")/../support/harness.sh"
needs groff bash zsh fish
for syntax in man bash fish; do
    run 0 manual --as "$syntax" -o "$work/$syntax"
done
run 0 manual --as zsh -o "$work/_numalens"

attempt groff -man -ww -Tascii -P-cbou "$work/man"
says_nothing
shows 'numalens fleet [OPTION]... FILE-OR-DIRECTORY...'
shows "--hosts 'db[01-16]'"

in_bash() {
    bash -c '. "$0"; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _numalens numalens "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"' "$work/bash" "$1"
}
in_fish() { HOME=$work fish --no-config -c 'source $argv[1]; complete -C $argv[2]' "$work/fish" "$1" | cut -f 1; }

# It completes only on a terminal, so the line is typed into one, and then printed by a key.
in_zsh() {
    timeout 60 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell "fpath=($0 \$fpath); autoload compinit; compinit -u -D; show() { print -r \$BUFFER >$0/line; exit }; zle -N show; bindkey ^O show; print SET\"\"UP"
        zpty -r shell text "*SETUP*"
        zpty -wn shell "$1"$'"'\\t\\x0f'"'
        while zpty -r shell text; do :; done' "$work" "$1"
    awk '{ print $NF }' "$work/line"
}

for shell in bash fish zsh; do
    while IFS='|' read -r typed completed <&3; do
        attempt "in_$shell" "numalens $typed"
        expect "$completed" [ "$(cat "$work/out")" = "$completed" ]
    done 3<<'END'
band|bandwidth
--no-m|--no-measure
latency --di|--distribution
latency --pattern win|windowed
plan --as lib|libvirt
mlc --idle|--idle_latency
END
done
finish
