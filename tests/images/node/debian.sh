# shellcheck shell=bash
# Makes Debian's libraries, in the root file system $1, resolve in any project, for both require and import.
root=$1

mkdir "$root/node_modules"
for module in esbuild react react-dom scheduler typescript; do
    for folder in "$root"/usr/{share,lib/*}/nodejs/"$module"; do
        if [ -d "$folder" ]; then ln -s "${folder#"$root"}" "$root/node_modules/"; fi
    done
done
rm -rf "$root"/usr/share/nodejs/{@types,npm/docs,npm/man}
