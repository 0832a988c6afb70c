//! How a program ends, other than by returning.

/// Why a program stopped before returning.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// It asked to.
    #[error("exit with status {0}")]
    Exit(i32),
    /// It trapped.
    #[error("trap: {0}")]
    Trap(String),
    /// It ran out of fuel, memory or stack.
    #[error("{0}")]
    Limit(String),
    /// It failed in the way described, and the process should end with this status.
    #[error("{0}")]
    Failed(String, i32),
    /// inlab could not go on.
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

impl Stop {
    /// What the limit on the engine's stack is called.
    pub(crate) const STACK: &str = "call stack exhausted";

    pub(crate) fn out_of_memory(limit: u64) -> Stop {
        Stop::Limit(format!("needs more than the {limit} bytes of limit.memory"))
    }

    pub(crate) fn memory_at_maximum() -> Stop {
        Stop::Limit("linear memory cannot grow any further".into())
    }

    /// This is no result of the program's, since another host might have had the room.
    pub(crate) fn host_out_of_memory(cause: impl std::fmt::Display) -> Stop {
        Stop::Internal(anyhow::anyhow!("this machine refused the memory that the program needs: {cause}"))
    }
}
