//! Compiles the C shim.

fn main() {
    println!("cargo::rerun-if-changed=src/calls/shim.c");
    cc::Build::new().file("src/calls/shim.c").compile("q3qmm_shim");
}
