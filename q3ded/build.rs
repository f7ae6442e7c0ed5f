//! Generates the handles of the program's own settings.

fn main() {
    q3_cvar_codegen::build(1, "src/settings");
}
