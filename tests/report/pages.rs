//! Pages in use. Each test opens one from a file, as a reader would.

use crate::browser::{Browser, DOWN, END, ENTER, LEFT, RIGHT, TAB};
use crate::{HERD, MARKUP, OFFICE, OVERFLOW, Report};

const CROSSING: &str = "examples/games/crossing.lcgs";

#[test]
#[ignore = "needs Chromium"]
fn keys_step_round_a_lasso_with_changes_and_lines_marked() {
    let counter = "x : [0 .. 3] init 0;\nx' = x == 3 ? 2 : x + 1;\ny : [0 .. 1] init 0;\ny' = y;\nlabel never = x == 1 && y;";
    let report = Report::of(&[("x.lcgs", counter)], &["check", "x.lcgs", "-e", "A F never"]);
    let page = Browser::showing(&report);
    assert_eq!(page.text("main > header .tag"), "violated");
    page.press(RIGHT);
    assert_eq!(page.texts(".changed"), ["0 → 1"]);
    assert_eq!(page.texts(".marked .number, .marked mark"), ["2", "x == 3 ? 2 : x + 1"]);
    page.press(END);
    assert_eq!((page.text(".changed"), page.texts(".looping").len()), ("3 → 2".into(), 2));
    page.press(RIGHT);
    assert_eq!(page.text(".now strong"), "Step 3 of 4");
    page.press(LEFT);
    assert_eq!(page.text(".changed"), "1 → 2");
    assert_eq!(page.text(".closing li"), "steps 3 to 4 repeat for ever");
}

#[test]
#[ignore = "needs Chromium"]
fn a_fault_is_shown_first() {
    let report = Report::of(&[("x.lcgs", OVERFLOW)], &["check", "x.lcgs", "-e", "E F high"]);
    let page = Browser::showing(&report);
    assert!(page.text("h2").contains("it would become 3"));
    assert_eq!(page.text("h2 code"), "x");
    assert_eq!(page.texts(".now .tag, mark"), ["the fault comes next", "x + 1"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_response_is_played_by_keyboard_and_moves_can_be_taken_back() {
    let words = ["check", "examples/games/standoff.lcgs", "-e", "<<ann>> G ann.standing"];
    let report = Report::of(&[], &words);
    let page = Browser::showing(&report);
    assert!(page.text(".brief").contains("It answers after seeing your move"));
    assert_eq!(page.texts("fieldset label"), ["hold", "duck", "fire_left", "fire_right"]);
    // Past the theme, the tab, five buttons and the slider.
    page.press(&[&TAB.repeat(9), RIGHT, ENTER].concat());
    assert!(page.text(".now code").starts_with("ann: duck"));
    assert!(!page.text("fieldset").contains("duck"), "nobody can duck twice in a row");
    page.press(ENTER);
    assert!(page.text(".outcome").starts_with("You have lost"));
    page.press(&LEFT.repeat(2));
    page.click("button", "Make this move");
    assert_eq!(page.texts(".steps .number"), ["0", "1"]);
    assert!(page.text(".now code").starts_with("ann: hold"));
}

#[test]
#[ignore = "needs Chromium"]
fn a_nested_claim_is_disputed_and_a_bounded_one_runs_out() {
    let report = Report::of(&[], &["check", CROSSING, "-e", "A G <<signals, east>> F east.crossing"]);
    let page = Browser::showing(&report);
    page.click("button", "Dispute");
    assert_eq!(page.texts("legend"), ["west"]);
    page.press(&ENTER.repeat(2));
    assert!(page.text(".outcome").starts_with("You have lost"));

    let report = Report::of(&[], &["check", CROSSING, "--steps", "2", "-e", "<<signals>> G !collision"]);
    let page = Browser::showing(&report);
    assert_eq!(page.text("main > header .tag"), "holds, in runs of up to 2 steps");
    page.click("button", "Make this move");
    page.press(ENTER);
    assert!(page.text(".outcome").contains("no step is left"));
}

#[test]
#[ignore = "needs Chromium"]
fn agents_stand_at_their_coordinates_and_plots_seek() {
    let report = Report::of(&[], &[&HERD[..], &["--steps", "40"]].concat());
    let page = Browser::showing(&report);
    page.click_on(".plots svg");
    assert_eq!(page.text(".now strong"), "Step 18 of 40", "the middle of a plot and its axis");
    let cells = page.texts("tbody tr:first-child td .value");
    let [x, y] = [0, 1].map(|at| cells[at].rsplit(' ').next().unwrap());
    assert!(page.texts(".token title").contains(&format!("Sheep 0: x = {x}, y = {y}")));
    assert_eq!(page.texts("figcaption")[..2], ["x", "y"]);
    assert_eq!((page.texts(".token").len(), page.texts("figure:first-child .line").len()), (3, 3));
    page.click_on("select[name=up] option");
    assert_eq!(page.texts(".grid .beside-axis"), ["Sheep 2", "Sheep 1", "Sheep 0"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_protocol_shows_its_race_in_light_and_dark() {
    let report = Report::of(&[], &["check", "examples/protocols/booking.bspl"]);
    let page = Browser::showing(&report);
    assert_eq!(page.texts("nav .tag"), ["holds", "violated", "violated"]);
    page.click("a", "safe");
    let mut culprits = page.texts(".culprit .act:not(:empty)");
    culprits.sort();
    assert_eq!(culprits, ["confirm", "withdraw"]);
    assert_eq!(page.texts(".details .detail, mark"), ["Hotel has now seen ID, room", "reserve"]);
    assert!(page.text(".chart footer").contains("one player for each role"));

    let background = || page.evaluate("getComputedStyle(document.body).backgroundColor");
    let [light, dark] = ["light", "dark"].map(|scheme| (page.prefer(scheme), background()).1);
    page.click_on(".masthead button");
    assert!(light != dark && background() == light);
}

#[test]
#[ignore = "needs Chromium"]
fn a_run_is_filtered_by_agent_conversation_room_and_kind() {
    let report = Report::of(&[], &OFFICE);
    let page = Browser::showing(&report);
    for family in ["messages", "moves", "printed", "warnings"] {
        page.click_on(&format!("input[name={family}]"));
    }
    assert_eq!((page.texts(".event.lost").len(), page.texts(".event.overheard").len()), (2, 4));
    assert!(page.texts(".event.lost")[0].ends_with("out of earshot, in kitchen"));
    page.click("option", "library");
    assert_eq!(page.texts(".head .room"), ["library", "kitchen"]);
    page.click_on("select[name=room] option");
    page.click("option", "piet");
    assert_eq!(
        (page.texts(".head title"), page.texts(".event").len()),
        (vec!["mara".into(), "piet".into()], 2)
    );
    page.click_on("select[name=agent] option");
    page.click_on("input[name=messages]");
    page.click_on("select[name=conversation] option:nth-child(2)");
    assert_eq!(page.texts(".event"), ["askOne went(lab)", "tell went(lab)"]);
}

#[test]
#[ignore = "needs Chromium"]
fn names_and_texts_stay_text() {
    let agent = format!("!a. +!a <- .print(\"{MARKUP}\"); .send(\"<b>\", tell, \"{MARKUP}\").");
    let run = Report::of(&[("<i>.asl", &agent)], &["run", "<i>.asl"]);
    let game = format!("x : [0 .. 1] init 0; x' = 1; label on = x; // {MARKUP}");
    let check = Report::of(&[("<i>.lcgs", &game)], &["check", "<i>.lcgs", "-e", "E F on"]);
    for (report, place) in [(run, ".details pre"), (check, ".source code")] {
        let page = Browser::showing(&report);
        assert!(page.text(place).ends_with(MARKUP) && page.text("h1").starts_with("<i>."));
        assert!(page.texts("img, b, i").is_empty());
        assert!(page.evaluate("document.title").as_str().unwrap().starts_with("<i>."));
    }
}

#[test]
#[ignore = "needs Chromium"]
fn of_a_hundred_thousand_messages_only_those_in_sight_are_drawn() {
    let ann = "!go. +!go <- for (.range(N, 1, 100000)) { .send(bob, signal, number(N)) }.";
    let report = Report::of(&[("ann.asl", ann), ("bob.asl", "")], &["run", "ann.asl", "bob.asl"]);
    let page = Browser::showing(&report);
    assert_eq!(page.text(".switches .messages .aside"), "100,000");
    page.press(END);
    assert_eq!(page.texts(".event").last().unwrap(), "signal number(100000)");
    assert!(page.texts("*").len() < 1000);
    page.click_on("input[type=search]");
    page.press(&["number(7777", TAB, DOWN].concat());
    assert!(page.text(".count").starts_with("11 of"));
}
