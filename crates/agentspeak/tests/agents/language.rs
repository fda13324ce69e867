//! Terms, beliefs, rules and the standard library.

use crate::{body, output};

#[test]
fn numbers_are_computed_and_printed_as_in_java() {
    assert_eq!(
        body(".print([1e15, 1e21, 0.00001, 12345678.5, 1/4, 1/0])"),
        "[1000000000000000,1.0E21,1.0E-5,1.23456785E7,0.25,Infinity]"
    );
    assert_eq!(
        body(".print([-7 mod 3, 7.5 mod 2, -7 div 2, -2 ** 2, 2 ** 3 ** 2, math.round(-2.5)])"),
        "[-1,1.5,-3,4,512,-2]"
    );
    assert_eq!(
        body(".print([math.sum([]), math.median([4,1,3,2]), math.max([-3,-1]), .length(\"né\")])"),
        "[0,2.5,-1,2]"
    );
}

#[test]
fn arithmetic_waits_for_its_operands() {
    assert_eq!(body("X = Y + 1; .print(X); Y = 2; .print(X); .print(Z)"), "(Y+1) 3 Z<no-value>");
}

#[test]
fn terms_have_a_standard_order() {
    let sorted = body(r#".sort([z, f(2), "s", 3, [1,2], [], a[k], ~a, a, f(1,2), f(1)], L); .print(L)"#);
    assert_eq!(sorted, r#"[3,"s",[],[1,2],a,a[k],~a,f(1),f(1,2),f(2),z]"#);
}

#[test]
fn annotations_unify_one_way() {
    assert_eq!(
        body("p[a] = p[a,b]; not p[a,b] = p[a]; X[k(K)|Rest] = q(1)[j,k(2)]; .print(X, K, Rest)"),
        "q(1)2[j]"
    );
    assert_eq!(body("~X = ~p(1); N::Y = lab::q; not Z = lab::q; .print(X, N, Y)"), "p(1)labq");
}

#[test]
fn literals_and_plans_come_apart_and_together() {
    assert_eq!(body("f(a)[k] =.. P; T =.. [g, [1], [x]]; .print(P, T)"), "[default,f,[a],[k]]g(1)[x]");
    assert_eq!(
        body("{!a; ?b; c} = {First; Rest}; First = achieve(G); .print(First, \"/\", Rest, \"/\", G)"),
        "!a/?b; c/a"
    );
    let built = "P =.. [made, {+!g(N)}, {N > 1}, {.print(N)}]; .add_plan(P); !g(2); .plan_label(plan(_, T, _, _), made); .print(T)";
    assert!(body(built).starts_with("2 +!g(_"));
}

#[test]
fn a_variable_runs_the_steps_that_it_holds() {
    assert_eq!(output("!a({.print(1); !b(X); .print(X)}). +!a(B) <- B; .print(3). +!b(2)."), "1 2 3");
}

#[test]
fn new_beliefs_come_first_and_sources_merge() {
    let source = "b(1). b(2)[source(x), source(y)]. !a.
        +!a <- +b(3); +>b(4); +b(1)[source(z)]; .findall([N,S], b(N)[source(S)], L); .print(L);
               -b(2)[source(x)]; -b(2); -+b(5); .findall(N, b(N), M); .print(M).";
    assert_eq!(output(source), "[[3,self],[1,self],[1,z],[2,x],[2,y],[4,self]] [5,1,2,4]");
}

#[test]
fn initial_beliefs_raise_their_events_last_first() {
    assert_eq!(output("b(1). b(2). +b(N) <- .print(N)."), "2 1");
}

#[test]
fn rules_backtrack_and_negate() {
    let source = "edge(a,b). edge(b,c). edge(c,a). edge(c,d).
        path(X,X,_,[X]).
        path(X,Y,Seen,[X|P]) :- edge(X,Z) & not .member(Z,Seen) & path(Z,Y,[Z|Seen],P).
        !a. +!a <- .findall(P, path(a,Y,[a],P) & (Y = b | Y = d), L); .print(L).";
    assert_eq!(output(source), "[[a,b],[a,b,c,d]]");
}

#[test]
fn long_lists_and_deep_recursion_need_no_native_stack() {
    let source = "len([],0). len([_|T],N) :- len(T,M) & N = M + 1.
        app([],L,L). app([H|T],L,[H|R]) :- app(T,L,R).
        !a. +!a <- .findall(I, .range(I,1,50000), L); ?(app(L,[x],M) & len(M,N)); !down(50000, D); .print(N, D).
        +!down(0, 0). +!down(N, D) <- !down(N - 1, E); D = E + 1.";
    assert_eq!(output(source), "5000150000");
}

#[test]
fn loops_drop_their_bindings_and_if_keeps_them() {
    let source = "n(0). !a. +!a <- for (.member(X,[1,2])) { Y = X; .print(Y) }
        while (n(N) & N < 2) { -+n(N + 1); .print(n, N) }
        if (n(1)) { .print(no) } elif (n(Z)) { } else { .print(no) }
        .print(X, Z).";
    assert_eq!(output(source), "1 2 n0 n1 X<no-value>2");
}

#[test]
fn a_loop_draws_solutions_only_as_it_needs_them() {
    let source = "nat(0). nat(N) :- nat(M) & N = M + 1.
        !a. +!a <- for (nat(N)) { .print(N); if (N == 2) { .succeed_goal(a) } }.";
    assert_eq!(output(source), "0 1 2");
}

#[test]
fn the_list_and_string_actions_work() {
    let cases = [
        (r#".concat("a", 1, 'b c', f("x"), R)"#, r#"a1b cf("x")"#),
        (".concat([1], [2,3], [], R)", "[1,2,3]"),
        (".delete(1, [a,b,c], R)", "[a,c]"),
        (r#".delete("l+", "hello", R)"#, "heo"),
        (".delete(f(_), [f(1),g,f(2)], R)", "[g]"),
        (".findall(P, .sublist(P, [1,2,3]), R)", "[[1,2,3],[1,2],[1],[2,3],[2],[3],[]]"),
        (r#".findall(P, .suffix(P, "ab"), R)"#, r#"["ab","b",""]"#),
        (r#".findall([A,B], .substring("aa", "aaab", A, B), R)"#, "[[0,1],[1,2]]"),
        (r#".substring(R, "héllo", 1, 3)"#, "él"),
        (r#".replace("a.b", "(a)[.]", "$1x", R)"#, "axb"),
        (".findall(I, .range(I, 10, 1, -4), R)", "[10,6,2]"),
        (".difference([3,1,3], [1], R)", "[3]"),
        (".max(X, .member(X, [1,5,2]), R)", "5"),
        (r#".term2string(R, "f(1,[a|X])")"#, "f(1,[a|X])"),
        (r#"V = 3; .puts("v=#{V}", R)"#, "v=3"),
        (".set.add_all(R, [b,a,b]); .set.remove(R, c)", "{a,b}"),
        (".map.put(M, k, 1); .map.get(M, j, R, none)", "none"),
        (".queue.create(Q, priority); .queue.add_all(Q, [2,1]); .queue.remove(Q, R)", "1"),
        (".findall(T, .type([a], T), R)", "[list,structure,ground]"),
    ];
    for (steps, expected) in cases {
        assert_eq!(body(&format!("{steps}; .print(R)")), expected, "{steps}");
    }
    assert_eq!(body(r#".printf("%.2f|%4.0f|%-3s|%,d", 2.675, 2.5, a, 1234567)"#), "2.68|   3|a  |1,234,567");
}

#[test]
fn a_seed_gives_the_numbers_of_java() {
    assert_eq!(body(".set_random_seed(42); .random(X); .print(X)"), "0.7275636800328681");
}

#[test]
fn rules_and_plans_can_be_added_and_removed() {
    let steps =
        "+{twice(X, Y) :- Y = 2 * X}; ?twice(2, A); .print(A); -{twice(X, Y) :- Y = 2 * X}; not twice(1, _);
        .add_plan({@p +!g <- .print(old)}); +{+!g <- .print(new)}; !g; -{+!g <- .print(new)}; !g;
        .remove_plan(p); .relevant_plans({+!g}, [])";
    assert_eq!(body(steps), "4 new old");
}

#[test]
fn namespaces_keep_beliefs_and_plans_apart() {
    let source = r#"{ register_function("my.double", 1, "double") }
        double(X, 2 * X). size(1).
        { begin namespace(box, local) } size(2). +!show <- ?size(S); ?default::size(T); .print(S, T). { end }
        { begin namespace(shelf) } size(3). { end }
        !a. +!a <- !box::show; ?shelf::size(S); .print(my.double(S)); .count(_::size(_), 3)."#;
    assert_eq!(output(source), "21 6");
}

#[test]
fn a_declarative_goal_tries_each_plan_once() {
    let source = "{ begin ebdg(g) } +!g <- .print(one). +!g <- .print(two); +g; .print(never). { end }
        !a. +!a <- !g; .print(done); !g.";
    assert_eq!(output(source), "one two done");
}

#[test]
fn a_rule_can_filter_the_applicable_plans() {
    let source = "select__option(_, _, P, _) :- {@_[urgent] +!_ : _ <- _} = P. b(1).
        !g. +!g <- .print(first). @[urgent] +!g : b(X) <- .print(X).";
    assert_eq!(output(source), "1");
}

#[test]
fn a_printed_plan_calls_each_variable_by_one_name() {
    let text = output("!main. +!main <- .plan_label(P, up); .print(P). @up +!up(X) <- .print(X + 1).");
    let plan = text.trim_matches(['{', '}']);
    assert_eq!(output(&format!("!up(1). {plan}.")), "2");
}

#[test]
fn deeply_nested_collections_are_freed() {
    let source = "!nest(a, 0).
        +!nest(X, N) : N < 100000 <- .set.create(S); .set.add(S, f(X)); !nest(S, N + 1).
        +!nest(X, _) <- .print(.length(X)).";
    assert_eq!(output(source), "1");
}

#[test]
fn a_pattern_with_a_variable_removes_an_initial_belief_that_has_one() {
    let source = "at(_). b(_, 2). !main.
        +!main <- -+at(home); -b(1, 2); -b(_, X); .print(.count(at(_)), X, .count(b(_, _))).";
    assert_eq!(output(source), "120");
}
