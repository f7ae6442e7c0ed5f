//! Generates the two example tables that the documentation and the tests use.

fn main() {
    q3_cvar_codegen::build(0, "example/server.toml");
    q3_cvar_codegen::build(1, "example/host");
}
