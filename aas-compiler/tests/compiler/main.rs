//! Small maps made for one rule each, broken maps, and real ones.

mod broken;
#[path = "../../../collision/tests/collision/builder.rs"]
#[expect(dead_code, reason = "the tests of collision use the rest")]
mod builder;
mod marks;
mod real_maps;
mod site;
mod travel;
