//! AgentSpeak agents in roles.

use std::time::Duration;

use folkmoot::agents::enact::{Cast, Protocols};
use folkmoot::agents::{Project, project};

use crate::{SALE, TRADERS, folder_with, folkmoot, system};

const SELLER: &str = "+enabled(offer(ID, Item, _)) <- .emit(offer(ID, Item, 4)).";

/// What the agents print, then their warnings, then what they wait for.
fn run(casts: &[Cast], agents: &[(&str, &str)]) -> Vec<String> {
    let (mut system, transcript) = system(true);
    let project = Project::new().extension(casts.iter().fold(Protocols::new(), Protocols::cast));
    agents.iter().fold(project, |project, (name, text)| project.agent(name, *text)).start(&system).unwrap();
    let waits =
        system.run().waiting.into_iter().map(|(agent, wait)| format!("{agent} waits for {}", wait.what));
    transcript.lines().into_iter().chain(transcript.warnings()).chain(waits).collect()
}

fn sale() -> Cast {
    Cast::parse("shop", SALE, &TRADERS).unwrap()
}

#[test]
fn an_emission_that_is_not_viable_fails_with_the_reason_and_never_leaves() {
    let buyer = r#"!start.
        +!start <- !try(accept(1, 4, yes)); !try(ask(1, tea)); !try(ask(1, jam)); !try(accept(1, 4, yes));
            !try(offer(1, tea, 4)); !try(ask(2)); !try(ask(2, _)); !try(ask([2], tea)); !try(haggle(1)).
        +offer(ID, _, _) <- !try(accept(ID, 3, yes)); !try(accept(ID, _, yes)); !try(decline(ID, 4, no)).
        +!try(Message) <- .emit(Message).
        -!try(_)[error(not_viable), error_msg(Why)] <- .print(Why)."#;
    let seller = "+enabled(offer(ID, Item, _)) <- .wait(5); .emit(offer(ID, Item, 4)).
        +Message[source(ada)] <- .print(Message).";
    insta::assert_snapshot!(run(&[sale()], &[("ada", buyer), ("bert", seller)]).join("\n"));
}

#[test]
fn neither_send_nor_a_belief_gets_round_the_protocol() {
    let buyer = "!start.
        +!start <- .emit(ask(1, tea)); .send(bert, tell, ask(2, jam)); .send(bert, untell, ask(1, tea));
            .send(bert, signal, enabled(offer(3, jam, _))); .send(bert, tell, [hello, complete(sale(4, a, b, c))]);
            .send(bert, tell, hello); .send(bert, askOne, ask(1, _), Answer); .print(Answer);
            +offer(5, tea, 1); !try(accept(5, 1, yes)); !try(~ask(6, tea)).
        +!try(Message) <- .emit(Message). -!try(_)[error_msg(Why)] <- .print(Why).";
    let seller = "+protocol_error(_, _). +hello <- .findall(ID, ask(ID, _), All); .print(All).";
    insta::assert_snapshot!(run(&[sale()], &[("ada", buyer), ("bert", seller)]).join("\n"));
}

#[test]
fn a_warning_passes_on_no_control_character() {
    let buyer = "!start. +!start <- .send(bert, tell, ask(1, \"\u{1b}[2J\")).";
    assert!(run(&[sale()], &[("ada", buyer), ("bert", "")])[0].contains("ask(1,\"\u{fffd}[2J\")"));
}

#[test]
fn a_plan_that_fits_no_message_is_pointed_out() {
    let seller = "+enabled(offer(_, _)).\n+enabled(accept(_, _, _)).\n+ask(_).\n+complete(sale(_)).
        +enabled(lamp). +enabled(_). +complete(task(_)). +accept(_, _, _). -enabled(offer(_, _, _)). +_.";
    insta::assert_snapshot!(run(&[sale()], &[("ada", ""), ("bert", seller)]).join("\n"));
}

#[test]
fn agents_are_told_what_is_enabled_and_can_ask() {
    let buyer = "+enabled(ask(ID, _)) <- .emit(ask(ID, tea)); .print(ID).
        +offer(ID, _, _) <- .findall(M, .enabled(M), All); .print(All); .emit(decline(ID, _, no));
            .try_emit(accept(ID, _, yes)); .count(.enabled(accept(_, _, _)), N); .print(N).
        -enabled(accept(ID, Price, _)) <- .print(gone(ID, Price)).
        +complete(Result) <- .print(Result).";
    insta::assert_snapshot!(run(&[sale()], &[("ada", buyer), ("bert", SELLER)]).join("\n"));
}

#[test]
fn many_enactments_stay_apart_though_messages_are_shuffled_and_repeated() {
    let buyer = "!start. +!start <- for (.range(ID, 1, 200)) { .emit(ask(ID, ID mod 3)) }.
        +enabled(accept(ID, Price, _)) <- .emit(accept(ID, Price, ID)).";
    let seller = "total(0).
        +enabled(offer(ID, Item, _)) <- .emit(offer(ID, Item, ID * 2)).
        @count[atomic] +complete(sale(ID, I, P, ID)) : I == ID mod 3 & P == ID * 2 & total(N) <- -+total(N + 1).
        +total(200) <- .count(accept(_, _, _), N); .print(N).";
    let cast = sale().shuffle(Duration::from_millis(50));
    assert_eq!(run(&[cast], &[("ada", buyer), ("bert", seller)]), ["[bert] 200"]);
}

#[test]
fn a_race_in_an_unsafe_protocol_is_rejected_and_reported() {
    let roles = [("Guest", "ada"), ("Hotel", "bert")];
    let cast = Cast::load("inn", "examples/protocols/booking.bspl", &roles).unwrap();
    let guest = "!start. +!start <- .emit(reserve(1, suite)); .emit(withdraw(1, suite, off)).
        +protocol_error(Message, _) <- .print(Message).";
    let hotel = "+enabled(confirm(ID, Room, _, _)) <- .emit(confirm(ID, Room, on, 7)).";
    insta::assert_snapshot!(run(&[cast], &[("ada", guest), ("bert", hotel)]).join("\n"));
}

#[test]
fn finished_enactments_are_forgotten_after_their_window_and_others_are_kept() {
    let buyer = "!start.
        +!start <- .emit(ask(1, tea)); .emit(ask(2, jam)); .wait(900); .emit(ask(3, jam)); !list;
            .wait(300); .emit(ask(4, jam)); !list; .wait(9000); .emit(ask(5, jam)); !list.
        +enabled(accept(1, Price, _)) <- .emit(accept(1, Price, yes)).
        +!list <- .findall(ID, ask(ID, _), All); .print(All).";
    let cast = sale().retention(Duration::from_secs(1));
    let agents = [("ada", buyer), ("bert", SELLER)];
    let kept = run(std::slice::from_ref(&cast), &agents);
    assert_eq!(kept[..3], ["[ada] [1,2,3]", "[ada] [2,3,4]", "[ada] [2,3,4,5]"]);
    assert!(kept.contains(&"bert waits for accept or decline in shop/2".into()), "{kept:?}");
    let abandoned = run(&[cast.abandon(Duration::from_secs(5))], &agents);
    assert_eq!(abandoned[2], "[ada] [5]");
    assert!(abandoned.contains(&"[ada] abandoned the unfinished enactment shop/2".into()), "{abandoned:?}");
}

#[test]
fn each_value_of_an_inner_key_has_its_own_messages() {
    let roles = [("Host", "host"), ("Cook", "cook"), ("Waiter", "waiter")];
    let cast = Cast::load("hall", "tests/enact/protocols/banquet.bspl", &roles).unwrap();
    let host = "!start.
        +!start <- .emit(seat(f, 9)); .emit(order_dish(f, 1, soup)); .emit(order_dish(f, 2, pie));
            .wait(100); .setof(Served, serve(f, _, _, _, Served), All); .print(All).";
    let cook = "+enabled(plated(F, D, Dish, _)) <- .emit(plated(F, D, Dish, hot(Dish))).";
    let waiter =
        "+enabled(serve(F, D, Table, Plate, _)) <- .emit(serve(F, D, Table, Plate, at(Table, D, Plate))).";
    let agents = [("host", host), ("cook", cook), ("waiter", waiter)];
    let printed = run(&[cast.shuffle(Duration::from_millis(20))], &agents);
    assert_eq!(printed, ["[host] [at(9,1,hot(soup)),at(9,2,hot(pie))]"]);
}

#[test]
fn what_is_known_under_one_key_serves_all_enactments_that_carry_it() {
    let roles = [("Rider", "rider"), ("Driver", "driver"), ("Office", "office")];
    let cast = Cast::load("cabs", "tests/enact/protocols/tariff.bspl", &roles).unwrap();
    let rider =
        "!start. +!start <- .emit(hail(1, north)); .emit(hail(2, south)); .wait(9); .emit(hail(3, north)).
        +bill(Trip, Route, Fare, _) <- .print(Trip, Route, Fare).";
    let driver =
        "+enabled(look_up(R)) <- .emit(look_up(R)). +enabled(bill(T, R, F, _)) <- .emit(bill(T, R, F, ok)).";
    let office = "+enabled(rate(R, _)) <- .print(R); .emit(rate(R, 5)).";
    let mut printed = run(&[cast], &[("rider", rider), ("driver", driver), ("office", office)]);
    printed.sort();
    assert_eq!(
        printed,
        ["[office] north", "[office] south", "[rider] 1north5", "[rider] 2south5", "[rider] 3north5"]
    );
}

#[test]
fn one_agent_serves_several_casts() {
    let other = Cast::parse("stall", SALE, &[("Buyer", "cleo"), ("Seller", "bert")]).unwrap();
    let buyer = "!start. +!start <- .emit(ask(1, tea)). +offer(_, _, Price) <- .print(Price).";
    let seller = "!start. +!start <- .wait(5); !try(offer(1, tea, 3)); !try(offer(1, tea, 4)[protocol(stall)]); !try(offer(1, tea, 5)).
        +!try(Message) <- .emit(Message). -!try(_)[error_msg(Why)] <- .print(Why).";
    let printed = run(&[sale(), other], &[("ada", buyer), ("cleo", buyer), ("bert", seller)]);
    assert!(printed[0].ends_with("it fits both `shop` and `stall`; annotate it, as with [protocol(shop)]"));
    assert_eq!(printed[1..3], ["[cleo] 4", "[ada] 5"]);
}

#[test]
fn both_project_formats_declare_protocols() {
    let block = "protocol shop: sale.bspl { roles: Buyer = ada, Seller = bert  retention: 0.5 }";
    let (jcm, mas2j) = (
        format!("mas m {{ agent ada agent bert {block} }}"),
        format!("MAS m {{ agents: ada; bert; {block} }}"),
    );
    let buyer = "+enabled(ask(_, _)) <- .emit(ask(1, tea)). +offer(ID, _, P) <- .print(P); .emit(accept(ID, P, yes)).";
    let files =
        [("sale.bspl", SALE), ("ada.asl", buyer), ("bert.asl", SELLER), ("m.jcm", &jcm), ("m.mas2j", &mas2j)];
    let folder = folder_with(&files);
    for arguments in ["run m.jcm", "run m.mas2j"] {
        assert_eq!(folkmoot(folder.path(), arguments), (0, "[ada] 4\n".into(), String::new()));
    }
}

#[test]
fn a_faulty_declaration_is_refused_by_its_cause() {
    let folder = folder_with(&[("sale.bspl", SALE), ("ada.asl", ""), ("bert.asl", "")]);
    let both = "roles: Buyer = ada, Seller = bert";
    for (file, settings, cause) in [
        ("sail.bspl", both, "sail.bspl"),
        ("sale.bspl", "roles: Buyer = ada", "nobody plays `Seller`"),
        ("sale.bspl", "roles: Byer = ada", "did you mean `Buyer`?"),
        ("sale.bspl", "roles: Buyer = ada, Buyer = bert", "`ada` already plays `Buyer`"),
        ("sale.bspl", "roles: Buyer = ada, Seller = burt", "did you mean `bert`?"),
        ("sale.bspl", "roles: Buyer = ada, Seller = far  udp: far = 8001", "`far` cannot reach `ada`"),
        ("sale.bspl", "roles: ada", "expected `Role = agent`"),
        ("sale.bspl", &format!("{both} retension: 1"), "did you mean `retention`?"),
        ("sale.bspl", &format!("{both} retention: -1"), "expected a number of seconds"),
        ("sale.bspl", &format!("{both} name: Sail"), "there is no protocol `Sail`"),
        ("sale.bspl", &format!("{both} udp: ada = 99999"), "neither a port nor"),
        ("sale.bspl", &format!("{both} udp: ada = 127.0.0.1:8001"), "in double quotes"),
    ] {
        let path = folder.path().join("m.jcm");
        std::fs::write(
            &path,
            format!("mas m {{ agent ada agent bert protocol shop: {file} {{ {settings} }} }}"),
        )
        .unwrap();
        let error = project().file(path).start(&system(true).0).err().unwrap().to_string();
        assert!(error.contains(cause), "{settings}: {error}");
    }
}
