//! Generates the typed handles of the settings.

fn main() {
    q3_cvar_codegen::build(6, "src/settings.toml");
}
