//! Executes x86-64 and s390x code under a cycle model.
