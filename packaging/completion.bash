_wavecast() {
    local command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local choices='' kept=''
    # bash splits key=value into three words.
    if [[ $word == = ]]; then
        word=''
        before+='='
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}=
    fi
    [[ $before != --*= ]] || before=${before%=}

    if ((COMP_CWORD == 1)); then
        choices=$(_wavecast_list commands)
    else
        case $before in
        --device | --devices | device=) choices=$(_wavecast_list devices) ;;
        --cluster | --clusters | cluster=) choices=$(_wavecast_list clusters) ;;
        network=) choices=$(_wavecast_list networks) ;;
        --format) choices='table csv json' ;;
        *=) ;;
        *)
            if [[ " $(_wavecast_list "$command:valued") " == *" $before "* ]]; then
                :
            elif [[ $word == -* ]]; then
                choices=$(_wavecast_list "$command:flags")
            elif [[ $before == devices ]]; then
                choices=$(_wavecast_list devices)
            else
                choices=$(_wavecast_list "$command:words")
            fi
            ;;
        esac
    fi

    # In a list such as mi210,h1 only the last name is completed.
    [[ $word != *,* ]] || kept=${word%,*},
    COMPREPLY=()
    local choice
    while IFS= read -r choice; do
        COMPREPLY+=("$kept$choice")
    done < <(compgen -W "$choices" -- "${word##*,}")
    # Where nothing matched, the shell offers files by itself.
    if ((COMP_CWORD > 1 && ${#COMPREPLY[@]})) && [[ $before != --format ]]; then
        while IFS= read -r choice; do
            COMPREPLY+=("$choice")
        done < <(compgen -f -- "$word")
    fi
    if [[ -n ${BASH_VERSION-} ]] && ((${#COMPREPLY[@]})); then
        if [[ ${COMPREPLY[0]} == *= ]]; then
            compopt -o nospace 2>/dev/null
        elif [[ -e ${COMPREPLY[0]} ]]; then
            compopt -o filenames 2>/dev/null
        fi
    fi
    return 0
}
complete -o default -F _wavecast wavecast
