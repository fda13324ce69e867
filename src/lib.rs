//! Specify, verify and run multi-agent systems.
