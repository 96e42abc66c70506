#!/bin/sh
# Makes a Debian package of a tree that was installed with PREFIX=/usr. Usage: packaging/deb.sh TREE VERSION OUTPUT
set -eu
umask 022
tree=$1 version=$2 output=$3
command -v dpkg-shlibdeps >/dev/null || { echo "the .deb needs dpkg-dev; the tarball is done" >&2; exit 1; }

# dpkg-shlibdeps insists on a source package's control file.
mkdir "$tree/debian"
echo "Source: brisk" >"$tree/debian/control"
depends=$(cd "$tree" && dpkg-shlibdeps -O usr/bin/brisk | sed 's/^shlibs:Depends=//')
rm -r "$tree/debian"
zydis=$(dpkg-query -W -f '${Depends}' libzydis-dev | grep -o 'libzydis[0-9.]*' | head -n 1)
gzip -9n "$tree/usr/share/man/man1/brisk.1"

# .NET is only recommended, because it is often installed without a package.
mkdir "$tree/DEBIAN"
echo "activate-noawait ldconfig" >"$tree/DEBIAN/triggers"
cat >"$tree/DEBIAN/control" <<END
Package: brisk
Version: $version
Architecture: amd64
Maintainer: The brisk project
Section: devel
Priority: optional
Installed-Size: $(du -sk "$tree/usr" | cut -f 1)
Depends: $depends
Recommends: dotnet-sdk-10.0 | dotnet-runtime-10.0${zydis:+, $zydis}
Description: .NET runtime with its own JIT and garbage collector
 Runs .NET 10 programs on the installed class library, explains the
 decisions of its JIT, and embeds in C and C++ programs.
END
dpkg-deb --root-owner-group -Zgzip --build "$tree" "$output" >/dev/null
