//! What a file of decisions must know, beyond yes and no, for a replay to give the very same code.

use crate::params::choice;

choice! {
    /// What came of one question about a site. A site is asked about in each compilation, and in each round until
    /// it is decided.
    ///
    /// It matters whether the callee was looked at. Looking at a Ruby callee gives numbers to its method names and
    /// addresses to its literals, and those show in later code.
    Turn {
        /// The call was inlined.
        Inline = "inline",
        /// It was approved, and left for the next round.
        Later = "later",
        /// It was approved, and there was no room for it.
        NoRoom = "no-room",
        /// It was kept.
        Keep = "keep",
        /// It was kept without a look at the callee.
        KeepUnseen = "keep-unseen",
        /// It was kept, and goes on counting so that it can be asked about again.
        Wait = "wait",
        /// The same, without a look at the callee.
        WaitUnseen = "wait-unseen",
    }
}

choice! {
    /// All that the JIT knows of a policy when it times compilations.
    PolicyKind {
        /// It never inlines, so no site is worth waiting for.
        None = "none",
        /// It is one of inlab's, which want at most `inline.threshold` calls.
        BuiltIn = "built-in",
        /// It is the user's own, which may want any number of calls.
        Custom = "custom",
    }
}
