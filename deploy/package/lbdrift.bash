# shellcheck shell=bash
# Completion for lbdrift. The flags come from the program's own help, and names from kubectl.

# Prints "FLAG VALUE" for each flag of a command, with no VALUE for a switch.
_lbdrift_flags() {
    "$1" help ${2:+"$2"} 2>/dev/null |
        sed -nE 's/^  (    |(-[A-Za-z]), )(--[a-z-]+)( [^ ]+)?.*/\3\4\n\2\4/p' | grep '^-'
}

# Prints the values of a flag, or the Services for NAME. The other arguments are for kubectl.
_lbdrift_values() {
    local flag=$1 value=$2
    shift 2
    case $flag in
    -o | --output) echo table json wide sarif github ;;
    --fail-on) echo warning critical ;;
    --log-format) echo text json ;;
    --log-level) echo debug info warning error ;;
    --intent) echo owner last-applied argocd flux helm none ;;
    --controller)
        echo aws-cloud-controller aws-load-balancer-controller eks-auto-mode cloud-provider-azure
        ;;
    --cloud) echo "${value//|/ }" ;;
    --context) kubectl "$@" config get-contexts -o name ;;
    -n | --namespace | --leader-elect-namespace)
        kubectl "$@" --request-timeout=5s get namespaces -o 'jsonpath={.items[*].metadata.name}'
        ;;
    NAME) kubectl "$@" --request-timeout=5s get services -o 'jsonpath={.items[*].metadata.name}' ;;
    esac 2>/dev/null
}

# Not `compgen -W`, which would expand what a context's name holds.
_lbdrift_offer() {
    local word words
    read -rd '' -a words <<<"$2"
    for word in "${words[@]}"; do
        [[ $word == "$1"* ]] && COMPREPLY+=("$(printf %q "$word")")
    done
    return 0
}

_lbdrift() {
    local program=${1/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]}
    local command='' open='' word value scope=()
    local -A values=()
    COMPREPLY=()
    [[ $current == = ]] && current=''
    while read -r word value; do values[$word]=$value; done < <(_lbdrift_flags "$program")

    # `open` is the flag that waits for its value. Bash makes a word of the "=" between the two.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = || ! $word ]] && continue
        if [[ $open ]]; then
            [[ $open =~ ^(-n|--namespace|--context|--kubeconfig)$ ]] &&
                scope+=("$open" "${word/#\~\//$HOME/}")
            open=''
        elif [[ $word == -* ]]; then
            [[ ${values[$word]-} ]] && open=$word
        else
            command=${command:-$word}
        fi
    done

    if [[ $open && ${values[$open]} =~ ^(FILE|PATH)$ ]]; then
        compopt -o default 2>/dev/null
    elif [[ $open ]]; then
        _lbdrift_offer "$current" "$(_lbdrift_values "$open" "${values[$open]}" "${scope[@]}")"
    elif [[ $current == -* ]]; then
        _lbdrift_offer "$current" "$(_lbdrift_flags "$program" "$command" | cut -d' ' -f1)"
    else
        case $command in
        '') _lbdrift_offer "$current" 'run check explain lint help version' ;;
        help) _lbdrift_offer "$current" 'run check explain lint' ;;
        check | explain) _lbdrift_offer "$current" "$(_lbdrift_values NAME '' "${scope[@]}")" ;;
        lint) compopt -o default 2>/dev/null ;;
        esac
    fi
}

complete -F _lbdrift lbdrift kubectl-lbdrift
