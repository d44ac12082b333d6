#compdef linescope
# The program says what may follow.

local -a answer choices
answer=("${(@f)$(${(Q)words[1]/#\~\//$HOME/} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
local kind=${answer[1]%% *} kept=${answer[1]#* } line outcome=1

if [[ $kind == command ]]; then
    shift $kept words
    (( CURRENT -= kept ))
    _normal
    return
fi

compset -p ${#kept}
for line in ${answer[2,-1]}; do
    choices+=("${${${line%%$'\t'*}//:/\\:}}${${line#*$'\t'}:+:${line#*$'\t'}}")
done
_describe -t values linescope choices && outcome=0
case $kind in
files) _files && outcome=0 ;;
folders) _files -/ && outcome=0 ;;
esac
return outcome
