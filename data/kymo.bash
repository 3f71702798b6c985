# shellcheck shell=bash
# Completion for kymo. Commands and options come from its own --help.

_kymo_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_kymo() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s || return
    local kymo=${words[0]} command=${words[1]} i

    if ((cword == 1)) || [[ $command == help ]]; then
        _kymo_offer "$("$kymo" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')"
        return
    fi
    for ((i = 2; i < cword; i++)); do
        if [[ $command == record && ${words[i]} == -- ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    local help choices
    help=$("$kymo" help "$command" 2>/dev/null)
    choices=$(grep -F -- " $prev=" <<<"$help" | sed -nE 's/^[^=]*=([a-z-]+(\|[a-z-]+)+) .*/\1/p')
    if [[ $prev == --* && -n $choices ]]; then
        _kymo_offer "${choices//|/ }"
    elif [[ $cur == -* ]]; then
        _kymo_offer "$(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")"
    else
        _filedir
    fi
}

complete -F _kymo kymo
