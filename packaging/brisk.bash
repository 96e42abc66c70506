# bash completion for brisk. Commands, options and passes come from `brisk --help`.

_brisk_listed() { "${COMP_WORDS[0]/#\~/$HOME}" --help 2>/dev/null | sed -n "$1"; }

_brisk_offer() { mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@"); }

# Arguments: the option, and what has been typed of its value.
_brisk_value() {
    local chosen= words
    case $1 in
    --jit) words="tiered baseline optimized" ;;
    --stress) words=$(_brisk_listed 's/^  --stress.*: //p') ;;
    --off) words=$(_brisk_listed 's/^Passes: //p') ;;
    --cache | --html) _brisk_offer -f -- "$2"; return ;;
    *) return ;;
    esac
    [[ $2 == *,* ]] && chosen=${2%,*},
    _brisk_offer -P "$chosen" -W "${words//,/}" -- "${2##*,}"
}

_brisk() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} index word operands=()
    COMPREPLY=()
    for ((index = 1; index < COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        [[ $word == -* || $word == = || ${COMP_WORDS[index - 1]} == = ]] || operands+=("$word")
    done
    local commands=$(_brisk_listed 's/^  brisk \([a-z][a-z]*\) .*/\1/p' | tr '\n' ' ') command=
    [[ ${operands[0]} && " $commands" == *" ${operands[0]} "* ]] && command=${operands[0]}
    compopt -o filenames 2>/dev/null

    if [[ $command == exec && ${#operands[@]} == 1 ]]; then
        _brisk_offer -c -- "$current"
    elif [[ $command == exec || (! $command && ${#operands[@]} != 0) ]]; then
        _brisk_offer -f -- "$current"
    elif [[ $current == = ]]; then
        _brisk_value "$previous" ""
    elif [[ $previous == = ]]; then
        _brisk_value "${COMP_WORDS[COMP_CWORD - 2]}" "$current"
    elif [[ $current == -* ]]; then
        _brisk_offer -W "$(_brisk_listed 's/^  \(--[a-z-]*=\?\).*/\1/p')" -- "$current"
        compopt +o filenames 2>/dev/null
        [[ ${COMPREPLY[*]} == *= ]] && compopt -o nospace 2>/dev/null
    elif [[ $command == cache ]]; then
        _brisk_offer -W "list clear" -- "$current"
    elif ((${#operands[@]} <= 1)); then
        [[ $command ]] || _brisk_offer -W "$commands" -- "$current"
        _brisk_offer -f -X '!*.dll' -- "$current"
        _brisk_offer -f -X '!*.cs' -- "$current"
        _brisk_offer -d -- "$current"
    else
        _brisk_offer -f -- "$current"
    fi
    return 0
}

complete -F _brisk brisk
