//! Generates the typed handles of the settings.

fn main() {
    q3_cvar_codegen::build(5, "src/settings.toml");
}
