//! The QMM plugin layer.
