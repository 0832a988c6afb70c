//! Experiments, sweeps, plots and reports for inlab.
