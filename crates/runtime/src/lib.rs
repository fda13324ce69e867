//! Folkmoot's agents, mailboxes, scheduler, clock and regions.
