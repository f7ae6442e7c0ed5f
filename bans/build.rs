//! Generates the typed handles of the settings.

fn main() {
    q3_cvar_codegen::build(2, "src/settings.toml");
}
