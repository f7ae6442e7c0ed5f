use q3_base::Vec3;

use crate::{Extent, Place, Pointer};

/// As many bytes as the third argument says.
const BLOCK: Extent = Extent::array::<u8>(2);

syscalls! {
    /// The C library of bytecode: memory and maths, with no engine state.
    pub trait IntrinsicCalls {
        /// C's `memset`.
        100 G_MEMSET fn memset(to: Pointer<'_> = BLOCK, byte: i32, len: i32) -> i32;
        /// C's `memcpy`. The ranges may overlap.
        101 G_MEMCPY fn memcpy(to: Pointer<'_> = BLOCK, from: Pointer<'_> = BLOCK, len: i32) -> i32;
        /// C's `strncpy`. Gives `to`.
        102 G_STRNCPY fn strncpy(
            to: Pointer<'_> = BLOCK, from: Pointer<'_> = Extent::Prefix { count_at: 2 }, len: i32) -> i32;
        /// The sine.
        103 G_SIN fn sin(radians: f32) -> f32;
        /// The cosine.
        104 G_COS fn cos(radians: f32) -> f32;
        /// The angle of a point.
        105 G_ATAN2 fn atan2(y: f32, x: f32) -> f32;
        /// The square root.
        106 G_SQRT fn sqrt(value: f32) -> f32;
        /// Multiplies two 3x3 matrices.
        107 G_MATRIXMULTIPLY fn multiply_matrices(
            left: Place<'_, [Vec3; 3]>, right: Place<'_, [Vec3; 3]>, out: Place<'_, [Vec3; 3]>);
        /// The directions for pitch, yaw and roll.
        108 G_ANGLEVECTORS fn angle_vectors(
            angles: Vec3, forward: Option<Place<'_, Vec3>>, right: Option<Place<'_, Vec3>>,
            up: Option<Place<'_, Vec3>>);
        /// A unit vector at right angles to a unit vector.
        109 G_PERPENDICULARVECTOR fn perpendicular(out: Place<'_, Vec3>, to: Vec3);
        /// Rounds down.
        110 G_FLOOR fn floor(value: f32) -> f32;
        /// Rounds up.
        111 G_CEIL fn ceil(value: f32) -> f32;
        /// A debugging aid of id's that does nothing.
        112 G_TESTPRINTINT fn test_print_int(text: Pointer<'_>, value: i32);
        /// A debugging aid of id's that does nothing.
        113 G_TESTPRINTFLOAT fn test_print_float(text: Pointer<'_>, value: f32);
    }
}
