//! The fast codecs against a plain version that handles a bit at a time.
