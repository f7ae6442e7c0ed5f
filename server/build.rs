//! Generates the typed handles of the server's settings.

fn main() {
    q3_cvar_codegen::build(0, "src/settings");
}
