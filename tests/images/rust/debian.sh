# shellcheck shell=bash
# Copies this machine's toolchain into the root file system $1, since Debian's Rust is too old for current crates.
root=$1
sysroot=${RUST_SYSROOT:?rustc is not on the PATH. Install Rust from https://rustup.rs}
toolchain=$root/usr/local/rust
target=$("$sysroot/bin/rustc" --print host-tuple)

mkdir -p "$toolchain/bin" "$toolchain/lib/rustlib" "$root/usr/local/cargo/bin"
for tool in cargo rustc rustdoc; do
    cp "$sysroot/bin/$tool" "$toolchain/bin/"
    ln -s "../../rust/bin/$tool" "$root/usr/local/cargo/bin/"
done
cp -a "$sysroot"/lib/{libLLVM,librustc_driver}* "$toolchain/lib/"
cp -a "$sysroot/lib/rustlib/$target" "$toolchain/lib/rustlib/"
rm -f "$toolchain/lib/rustlib/$target"/lib/librustc-*_rt.*
chmod -R a+w "$root/usr/local/cargo"
