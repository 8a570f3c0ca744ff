# shellcheck shell=bash
# Completes tillmark's commands and flags from its own help; file names otherwise.
_tillmark() {
    local current=${COMP_WORDS[COMP_CWORD]} typed=() word choices
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word =~ ^[a-z][a-z-]*$ ]] || break
        typed+=("$word")
    done
    if [[ $current == -* ]]; then
        choices=$("$1" "${typed[@]}" --help 2>/dev/null |
            sed -n -E 's/^  (-., )?(--[a-z-]+).*/\2/p')
    elif ((${#typed[@]} == COMP_CWORD - 1)); then
        choices=$("$1" --help | sed -n -E \
            "/^  tillmark /d; s/^  ${typed[*]}${typed[*]:+ }([a-z][a-z-]*) .*/\\1/p" | sort -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$current")
}
complete -o default -F _tillmark tillmark
