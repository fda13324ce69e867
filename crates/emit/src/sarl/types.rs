//! The parameters' types, and the imports that a file needs.

use folkmoot_bspl::Dialect;

use super::names::escaped;

/// Imported wherever they are used, unless the protocol's file imports another type of the name.
pub const KNOWN: &str = "folkmoot.protocol.AbstractProtocolSpaceSpecification folkmoot.protocol.Bindings \
    folkmoot.protocol.ProtocolCompleted folkmoot.protocol.ProtocolEnactment folkmoot.protocol.ProtocolEnactmentSkill \
    folkmoot.protocol.ProtocolReady folkmoot.protocol.ProtocolRole folkmoot.protocol.ProtocolSpace \
    io.sarl.api.core.Behaviors io.sarl.api.core.Initialize io.sarl.api.core.Logging io.sarl.api.core.SpaceCreated \
    io.sarl.lang.core.util.MutableOptional java.math.BigDecimal java.math.BigInteger java.time.Instant \
    java.time.LocalDate java.util.Collection java.util.Date java.util.HashSet java.util.List java.util.Map \
    java.util.Set java.util.UUID java.util.concurrent.atomic.AtomicReference";

/// Used by generated code without an import of ours.
pub const IMPLICIT: &str = "Agent Behavior Boolean Byte Capacity Character Class Double Event Float IllegalStateException Integer Long Object Override Short Skill String";

pub fn simple_name(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

/// The SARL type of a parameter. It is never primitive, since a value may be absent. The Python dialect's
/// types are free text, so one that Java does not know is `Object`.
pub fn of(written: Option<&str>, dialect: Dialect) -> String {
    let written = written.unwrap_or("Object");
    let tag = if dialect == Dialect::Sarl { written.into() } else { written.to_lowercase() };
    let is_known =
        |word| IMPLICIT.split(' ').chain(KNOWN.split(' ').map(simple_name)).any(|known| known == word);
    match tag.as_str() {
        "int" | "integer" => "Integer",
        "long" => "Long",
        "short" => "Short",
        "byte" => "Byte",
        "char" => "Character",
        "float" if dialect != Dialect::Python => "Float",
        "float" | "double" | "number" => "Double",
        "bool" | "boolean" => "Boolean",
        "str" | "string" => "String",
        "uuid" => "UUID",
        _ if dialect == Dialect::Python && !words(written).all(is_known) => "Object",
        _ => {
            let pieces = written.split_inclusive(['.', '<', '>', ',', ' ', '[']);
            let escape = |piece: &str| {
                words(piece).next().map_or(piece.into(), |word| piece.replacen(word, &escaped(word), 1))
            };
            return pieces.map(escape).collect();
        }
    }
    .into()
}

/// A value that a template can start with.
pub fn placeholder(type_name: &str, is_key: bool) -> &'static str {
    match type_name {
        "Object" | "String" if is_key => "UUID.randomUUID.toString",
        "Object" | "String" => "\"\"",
        "UUID" => "UUID.randomUUID",
        "Integer" => "0",
        "Long" => "0L",
        "Short" => "0 as short",
        "Byte" => "0 as byte",
        "Character" => "' '",
        "Float" => "0.0f",
        "Double" => "0.0",
        "Boolean" => "false",
        "BigDecimal" => "0bd",
        "BigInteger" => "0bi",
        _ if type_name.starts_with("List") || type_name.ends_with("[]") => "#[]",
        _ => "null",
    }
}
