#!/bin/bash
# deb.sh BUILD-FOLDER VERSION
# Packs the built program for this release of Debian or Ubuntu. Runs in the top folder of the sources.
set -euo pipefail
umask 022

build=$1 version=$2
here=$(dirname "$0")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/linescope
manual=$root/usr/share/doc/linescope
# Whoever builds the package answers for it.
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"
architecture=$(dpkg --print-architecture)

DESTDIR=$root PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions \
    "$here/install.sh" install "$build/linescope" >/dev/null
cat LICENSE "$here/copyright" >"$manual/copyright"
ln -sf copyright "$manual/LICENSE"
install -D -m 644 "$here/lintian-overrides" "$root/usr/share/lintian/overrides/linescope"
printf 'linescope (%s) unstable; urgency=medium\n\n  * Built from the sources.\n\n -- %s  %s\n' \
    "$version" "$maintainer" "$(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")" >"$manual/changelog"
gzip -9n "$manual/changelog" "$root"/usr/share/man/*/*

# dpkg-shlibdeps wants to run in a source package.
mkdir "$root/DEBIAN"
touch "$work/debian/control"
depends=$(cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/linescope")
libiberty=$(dpkg-query -W -f '${source:Package} (= ${source:Version})' "libiberty-dev:$architecture")

control=$(<"$here/control")
control=${control/@VERSION@/"$version"}
control=${control/@ARCHITECTURE@/"$architecture"}
control=${control/@MAINTAINER@/"$maintainer"}
control=${control/@SIZE@/"$(du -sk --apparent-size "$root/usr" | cut -f 1)"}
control=${control/@DEPENDS@/"${depends#shlibs:Depends=}"}
control=${control/@LIBIBERTY@/"$libiberty"}
printf '%s\n' "$control" >"$root/DEBIAN/control"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

package=$build/linescope_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "Made $package. Install it with: sudo apt install $(realpath "$package")"
