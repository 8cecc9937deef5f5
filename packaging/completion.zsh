local command=$words[2] before=$words[CURRENT-1]
local -a choices
if compset -P '*='; then
    before=$IPREFIX
    [[ $before != --* ]] || before=${before%=}
fi
# In a list such as mi210,h1 only the last name is completed.
compset -P '*,'

if ((CURRENT == 2)); then
    compadd -- ${=$(_wavecast_list commands)}
    return
fi
case $before in
--device | --devices | device=) choices=($(_wavecast_list devices)) ;;
--cluster | --clusters | cluster=) choices=($(_wavecast_list clusters)) ;;
network=) choices=($(_wavecast_list networks)) ;;
--format) compadd table csv json; return ;;
*=) ;;
*)
    if [[ " $(_wavecast_list "${command}:valued") " == *" $before "* ]]; then
        :
    elif [[ $PREFIX == -* ]]; then
        choices=($(_wavecast_list "${command}:flags"))
    elif [[ $before == devices ]]; then
        choices=($(_wavecast_list devices))
    else
        choices=($(_wavecast_list "${command}:words"))
    fi
    ;;
esac
local result=1
compadd -S '' -- ${(M)choices:#*=} && result=0
compadd -- ${choices:#*=} && result=0
_files && result=0
return result
