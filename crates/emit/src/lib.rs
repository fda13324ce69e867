//! Programs generated from Folkmoot models.
