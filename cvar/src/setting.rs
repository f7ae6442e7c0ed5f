//! Typed handles. A handle is a position in a table, so reading through one costs no look-up.

use std::marker::PhantomData;

use q3_base::{BStr, BString};

use crate::{Kind, Value};

/// A handle to a declared setting of type `T`. Generated code makes these.
#[derive(Debug)]
pub struct Setting<T> {
    pub(crate) table: u8,
    pub(crate) index: u16,
    value_type: PhantomData<T>,
}

impl<T> Setting<T> {
    #[doc(hidden)]
    pub const fn new(table: u8, index: u16) -> Self {
        assert!((table as usize) < crate::MAX_TABLES, "the table's number is too large");
        Self { table, index, value_type: PhantomData }
    }
}

impl<T> Clone for Setting<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Setting<T> {}

/// The type of a setting that holds any bytes.
#[derive(Debug)]
pub enum Text {}

/// An enum generated from a setting's choices.
pub trait Choice: Copy + 'static {
    /// The variants, in the order of their declaration.
    const ALL: &[Self];

    /// Where `self` is in [`Self::ALL`].
    fn position(self) -> usize;
}

/// A type that a setting can have.
pub trait SettingType {
    /// What reading gives.
    type Output<'a>;
    /// What writing takes.
    type Input<'a>;

    /// Picks this type's form of a stored value.
    fn read(value: &Value) -> Self::Output<'_>;

    /// The console text of `input`, for a setting of this `kind`.
    fn text(input: Self::Input<'_>, kind: Kind) -> BString;
}

impl SettingType for bool {
    type Output<'a> = Self;
    type Input<'a> = Self;

    #[inline]
    fn read(value: &Value) -> Self {
        value.int() != 0
    }

    fn text(on: Self, _: Kind) -> BString {
        if on { "1" } else { "0" }.into()
    }
}

impl SettingType for i32 {
    type Output<'a> = Self;
    type Input<'a> = Self;

    #[inline]
    fn read(value: &Value) -> Self {
        value.int()
    }

    fn text(number: Self, _: Kind) -> BString {
        number.to_string().into()
    }
}

impl SettingType for f32 {
    type Output<'a> = Self;
    type Input<'a> = Self;

    #[inline]
    fn read(value: &Value) -> Self {
        value.float()
    }

    fn text(number: Self, _: Kind) -> BString {
        number.to_string().into()
    }
}

impl SettingType for Text {
    type Output<'a> = &'a BStr;
    type Input<'a> = &'a [u8];

    #[inline]
    fn read(value: &Value) -> &BStr {
        value.text()
    }

    fn text(text: &[u8], _: Kind) -> BString {
        text.into()
    }
}

impl<T: Choice> SettingType for T {
    type Output<'a> = Self;
    type Input<'a> = Self;

    fn read(value: &Value) -> Self {
        Self::ALL[value.choice]
    }

    fn text(choice: Self, kind: Kind) -> BString {
        match kind {
            Kind::Choice(variants) => variants[choice.position()].value.into(),
            _ => unreachable!("an enum is generated only for a setting with choices"),
        }
    }
}
