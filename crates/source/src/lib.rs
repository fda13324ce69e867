//! Source files, spans, diagnostics and the token cursor that Folkmoot's parsers share.
