# Unpacks the Debian packages of the tools in $wanted, which the official image of GCC lacks. Installing them would
# take capabilities that no container has.
# shellcheck shell=sh disable=SC2154,SC2086
lacking=
for tool in $wanted; do
    command -v "$tool" >/dev/null || lacking="$lacking $tool"
done
[ -n "$lacking" ] && command -v apt-get >/dev/null || exit 0
mkdir -p /tmp/apt/lists/partial /tmp/apt/archives/partial
apt="apt-get -q -o APT::Sandbox::User=root -o Dir::State::Lists=/tmp/apt/lists -o Dir::Cache=/tmp/apt"
$apt update && $apt install --yes --download-only --no-install-recommends $lacking || exit
for package in /tmp/apt/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x -C / --no-same-owner --keep-directory-symlink --skip-old-files || exit
done
