//! Compiles the C shim for native modules.

fn main() {
    println!("cargo::rerun-if-changed=src/native/shim.c");
    cc::Build::new().file("src/native/shim.c").compile("q3vm_shim");
}
