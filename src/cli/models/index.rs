//! `folkmoot index`: the numbers of players and labels.

use folkmoot::languages::Questions;

use super::Status;
use super::operands::Operands;
use super::session::{Session, Voice};

pub fn run(operands: Operands) -> Status {
    let settings = operands.settings();
    Session::run(Voice::Text, |session| {
        let model = session.load_one(&operands.model, &settings, &Questions::default())?.model;
        let line = |(number, name): (usize, &String)| format!("{name} : {number}\n");
        let players: String = model.players.iter().map(|player| &player.name).enumerate().map(line).collect();
        let labels: String = model.labels.iter().map(|(name, _)| name).enumerate().map(line).collect();
        session.say(|| format!("Players:\n{players}\nLabels:\n{labels}"));
        Ok(Status::Done)
    })
}
