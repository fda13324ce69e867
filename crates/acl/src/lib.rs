//! FIPA ACL messages, their encodings and conversation rules.
