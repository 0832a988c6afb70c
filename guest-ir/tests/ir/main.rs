//! Tests of the text form, the verifier, the analyses and the optimiser.

mod filetests;
