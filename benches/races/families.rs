//! Families of games, each at any size.

use crate::game::{Game, Question};

pub struct Family {
    pub name: &'static str,
    pub make: fn(usize) -> Game,
    /// The small and the large size at which the peers are raced.
    pub raced: [usize; 2],
    /// The size after a given one, when growth is measured.
    pub next: fn(usize) -> usize,
}

pub const FAMILIES: [Family; 6] = [
    Family { name: "brawl", make: brawl, raced: [6, 12], next: |size| size * 3 / 2 },
    Family { name: "heaps", make: heaps, raced: [4, 8], next: |size| size * 3 / 2 },
    Family { name: "chase", make: chase, raced: [5, 10], next: |size| size * 4 / 3 },
    Family { name: "auction", make: auction, raced: [30, 1000], next: |size| size * 3 },
    Family { name: "tunnel", make: tunnel, raced: [6, 24], next: |size| size * 3 / 2 },
    Family { name: "wildfire", make: wildfire, raced: [4, 5], next: |size| size + 1 },
];

fn any(conditions: impl IntoIterator<Item = String>) -> String {
    format!("( {} )", conditions.into_iter().collect::<Vec<_>>().join(" || "))
}

fn all(conditions: impl IntoIterator<Item = String>) -> String {
    format!("( {} )", conditions.into_iter().collect::<Vec<_>>().join(" && "))
}

/// So many players, each of whom may knock out any other. Can half of them keep one of their own on their feet?
fn brawl(players: usize) -> Game {
    let mut game = Game::new(players);
    for own in 0..players {
        let others = || (0..players).filter(move |&other| other != own);
        game.variable(
            &format!("up{own}"),
            1,
            1,
            [(any(others().map(|other| format!("p{other}.hit{own}"))), "0".into())],
        );
        game.action(own, "rest", "true");
        others().for_each(|other| {
            game.action(own, &format!("hit{other}"), &format!("up{own} == 1 && up{other} == 1"))
        });
    }
    let team = game.label(any((0..players / 2).map(|own| format!("up{own} == 1"))));
    game.asking(Question::Always((0..players / 2).collect(), team.into()))
}

/// So many heaps of ten. Two players take one or two from a heap in turn; can the first take the last?
fn heaps(count: usize) -> Game {
    let mut game = Game::new(2);
    let is_over = all((0..count).map(|heap| format!("n{heap} == 0")));
    game.variable(
        "turn",
        1,
        0,
        [0, 1].map(|own| (format!("turn == {own} && ! ( p{own}.pass )"), (1 - own).to_string())),
    );
    for heap in 0..count {
        game.variable(
            &format!("n{heap}"),
            10,
            10,
            [1, 2].map(|many| {
                (any([0, 1].map(|own| format!("p{own}.take{many}of{heap}"))), format!("n{heap} - {many}"))
            }),
        );
    }
    for own in 0..2 {
        game.action(own, "pass", &format!("turn == {} || {is_over}", 1 - own));
        for (heap, many) in (0..count).flat_map(|heap| [(heap, 1), (heap, 2)]) {
            game.action(own, &format!("take{many}of{heap}"), &format!("turn == {own} && n{heap} >= {many}"));
        }
    }
    let won = game.label(format!("{is_over} && turn == 1"));
    game.asking(Question::Eventually(vec![0], won.into()))
}

/// A hare and two hounds on a square field of this side, all moving at once. Can the hare stay free?
fn chase(side: usize) -> Game {
    let (mut game, last) = (Game::new(3), side - 1);
    for (own, start) in [[side / 2, side / 2], [0, 0], [last, 0]].into_iter().enumerate() {
        game.action(own, "stay", "true");
        for (axis, start) in ["x", "y"].into_iter().zip(start) {
            let name = format!("{axis}{own}");
            game.variable(
                &name,
                last,
                start,
                [("up", '+'), ("down", '-')]
                    .map(|(way, sign)| (format!("p{own}.{axis}{way}"), format!("{name} {sign} 1"))),
            );
            game.action(own, &format!("{axis}up"), &format!("{name} < {last}"));
            game.action(own, &format!("{axis}down"), &format!("{name} > 0"));
        }
    }
    let free =
        game.label(format!("! {}", any([1, 2].map(|hound| format!("( x0 == x{hound} && y0 == y{hound} )")))));
    game.asking(Question::Always(vec![0], free.into()))
}

/// Two bidders with purses of about this size. Each round both pay a sealed bid of up to three coins, and the
/// higher bid pulls a prize one place along a track. Can the first keep it from the other's end?
fn auction(purse: usize) -> Game {
    const BIDS: std::ops::RangeInclusive<usize> = 0..=3;
    let mut game = Game::new(2);
    for (own, coins) in [purse, purse / 2].into_iter().enumerate() {
        game.variable(
            &format!("coins{own}"),
            purse,
            coins,
            BIDS.skip(1).map(|bid| (format!("p{own}.bid{bid}"), format!("coins{own} - {bid}"))),
        );
        BIDS.for_each(|bid| game.action(own, &format!("bid{bid}"), &format!("coins{own} >= {bid}")));
    }
    let outbids = |own: usize| {
        any(BIDS.flat_map(|high| {
            (0..high).map(move |low| format!("( p{own}.bid{high} && p{}.bid{low} )", 1 - own))
        }))
    };
    game.variable(
        "prize",
        12,
        6,
        [
            (format!("prize < 12 && {}", outbids(0)), "prize + 1".into()),
            (format!("prize > 0 && {}", outbids(1)), "prize - 1".into()),
        ],
    );
    let kept = game.label("prize > 0".into());
    game.asking(Question::Always(vec![0], kept.into()))
}

/// So many trains and a signal box before one tunnel. Can the box avoid crashes, and always leave a way for
/// itself and the first train to get that train through?
fn tunnel(trains: usize) -> Game {
    let mut game = Game::new(trains + 1);
    game.action(0, "red", "true");
    for train in 1..=trains {
        let place = format!("place{train}");
        let rules = [
            (format!("{place} == 0 && p{train}.go"), "1"),
            (format!("{place} == 1 && p0.admit{train}"), "2"),
            (format!("{place} == 2 && p{train}.go"), "0"),
        ];
        game.variable(&place, 2, 0, rules.map(|(condition, value)| (condition, value.into())));
        game.action(0, &format!("admit{train}"), &format!("{place} == 1"));
        game.action(train, "stay", "true");
        game.action(train, "go", "true");
    }
    let crash = |train: usize| {
        format!(
            "( place{train} == 2 && {} )",
            any((train + 1..=trains).map(|other| format!("place{other} == 2")))
        )
    };
    let (safe, through) =
        (game.label(format!("! {}", any((1..trains).map(crash)))), game.label("place1 == 2".into()));
    game.asking(Question::Always(
        vec![0],
        Question::Both(safe.into(), Question::Eventually(vec![0, 1], through.into()).into()).into(),
    ))
}

/// A square forest of this side, alight in one corner. Each round a ranger clears one plot and the wind carries
/// the fire one way. Can the ranger save the far row?
fn wildfire(side: usize) -> Game {
    const WINDS: [(&str, isize, isize); 4] =
        [("east", -1, 0), ("west", 1, 0), ("north", 0, -1), ("south", 0, 1)];
    let mut game = Game::new(2);
    game.action(0, "watch", "true");
    WINDS.iter().for_each(|(wind, ..)| game.action(1, wind, "true"));
    for (x, y) in (0..side).flat_map(|y| (0..side).map(move |x| (x, y))) {
        // 0 is forest, 1 is fire, 2 is cleared.
        let (plot, cleared) = (format!("plot{x}at{y}"), format!("p0.clear{x}at{y}"));
        let upwind = WINDS.iter().filter_map(|&(wind, dx, dy)| {
            let (x, y) = (
                x.checked_add_signed(dx).filter(|&x| x < side)?,
                y.checked_add_signed(dy).filter(|&y| y < side)?,
            );
            Some(format!("( p1.{wind} && plot{x}at{y} == 1 )"))
        });
        let catches = format!("{plot} == 0 && ! ( {cleared} ) && {}", any(upwind));
        game.variable(&plot, 2, usize::from(x + y == 0), [(cleared, "2".into()), (catches, "1".into())]);
        game.action(0, &format!("clear{x}at{y}"), &format!("{plot} == 0"));
    }
    let saved = game.label(all((0..side).map(|x| format!("! ( plot{x}at{} == 1 )", side - 1))));
    game.asking(Question::Always(vec![0], saved.into()))
}
