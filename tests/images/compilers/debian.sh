# shellcheck shell=bash
# Adds a JDK and Maven to the root file system $1. Their packages need a folder for manuals, which the others left out.
root=$1

mkdir -p "$root/usr/share/man/man1"
APT_CONFIG=$MMDEBSTRAP_APT_CONFIG apt-get --yes install -o DPkg::Chroot-Directory="$root" \
    default-jdk-headless maven libmaven-compiler-plugin-java libmaven-resources-plugin-java libsurefire-java junit4
rm -rf "$root"/usr/lib/jvm/*/jmods "$root"/usr/lib/gcc/*/*/lto1 "$root"/usr/share/cmake-*/Help
