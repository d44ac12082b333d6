# Completion of linescope in bash, with the bash-completion package. The program says what may follow.

_linescope()
{
    local cur prev words cword
    _init_completion -n =: || return

    local program=${words[0]/#\~\//$HOME/} answer
    mapfile -t answer < <("$program" --complete "${words[@]:1:cword-1}" "$cur" 2>/dev/null)
    local kind=${answer[0]%% *} kept=${answer[0]#* }

    if [[ $kind == command ]]; then
        # COMP_WORDS is also split at = and :, so the command may start later there.
        local offset=0 before=${words[*]:0:kept} seen=
        while [[ ${#seen} -lt ${#before} && ${seen// /} != "${before// /}" ]]; do
            seen+=${COMP_WORDS[offset++]}
        done
        _command_offset "$offset"
        return
    fi

    # Readline replaces only what follows the last = or : of the word, which it gives as $2.
    local outside=${cur%"$2"} line
    cur=${cur#"$kept"}
    case $kind in
    files) _filedir ;;
    folders) _filedir -d ;;
    esac
    for line in "${answer[@]:1}"; do
        line=${line%%$'\t'*}
        [[ $kind == words && $line == *[!-[:alnum:]_/:=,.]* ]] && printf -v line %q "$line"
        COMPREPLY+=("$line")
    done
    COMPREPLY=("${COMPREPLY[@]/#/"$kept"}")
    COMPREPLY=("${COMPREPLY[@]#"$outside"}")
}

complete -F _linescope linescope
