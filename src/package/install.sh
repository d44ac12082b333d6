#!/bin/sh
# install.sh install PROGRAM | uninstall
# Runs in the top folder of the sources, with PREFIX, DESTDIR and ZSHDIR in the environment.
set -eu

mode=$1 program=${2:-}

# Not every shell expands the tilde in `make PREFIX=~/.local`.
with_home() {
    case $1 in
    \~ | \~/*) printf %s "$HOME${1#\~}" ;;
    *) printf %s "$1" ;;
    esac
}

absolute() {
    case $(with_home "$2") in
    /* | '') with_home "${2%/}" ;;
    *) echo "$1 must be an absolute path, and is '$2'." >&2 && exit 2 ;;
    esac
}

stage=$(with_home "${DESTDIR:-}")
prefix=$(absolute PREFIX "${PREFIX?}")
zsh_folder=$(absolute ZSHDIR "${ZSHDIR:-$prefix/share/zsh/site-functions}")
manual=$prefix/share/doc/linescope

# place MODE SOURCE TARGET
place() {
    if [ "$mode" = install ]; then install -D -m "$1" "$2" "$stage$3"; else rm -f -- "$stage$3"; fi
}

# place_page NAME SECTION
place_page() {
    page=
    [ "$mode" != install ] || page=$(src/package/man_page.sh "$1" "$2" "$program" "$manual")
    printf '%s\n' "$page" | place 644 /dev/stdin "$prefix/share/man/man$2/$1.$2"
}

place 755 "$program" "$prefix/bin/linescope"
place_page linescope 1
place_page linescope-config 5
place 644 src/package/completion.bash "$prefix/share/bash-completion/completions/linescope"
place 644 src/package/completion.zsh "$zsh_folder/_linescope"
place 644 doc/tutorial.c "$prefix/share/linescope/tutorial.c"
# These keep their places, so that the links between them hold.
for file in README.md LICENSE doc/*.md doc/*.png doc/*.c keymaps/* themes/* pmu-events/README.md; do
    place 644 "$file" "$manual/$file"
done

if [ "$mode" = install ]; then
    echo "Installed $stage$prefix/bin/linescope."
else
    for folder in "$stage$manual" "$stage$prefix/share/linescope"; do
        [ ! -d "$folder" ] || find "$folder" -type d -empty -delete
    done
fi
