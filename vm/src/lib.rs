//! Runs game modules: QVM bytecode and native libraries.
