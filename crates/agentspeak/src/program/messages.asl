// The plans that serve messages. They come after an agent's own, which may thus replace them or add performatives.

@kqml_serve[atomic]
+!kqml_received(From, Force, NS::What, Id) : .kqml.is_served(Force)
   <- .kqml.serve(From, Force, NS::What, Id).

@kqml_ask_beliefs
+!kqml_received(From, askOne, NS::What, Id) : NS::What[|Annotations]
   <- .kqml.quote(What, Annotations, Answer); .send(From, tell, NS::Answer, Id).

@kqml_ask_plans
+!kqml_received(From, askOne, NS::What, Id)
   <- .add_nested_source(What, From, Question);
      ?NS::Question;
      .remove_source_annot(Question, Answer);
      .send(From, tell, NS::Answer, Id).

@kqml_ask_all
+!kqml_received(From, askAll, NS::What, Id)
   <- .findall(NS::Answer, NS::What[|Annotations] & .kqml.quote(What, Annotations, Answer), Answers);
      .send(From, tell, Answers, Id).

@kqml_ask_whether
+!kqml_received(From, query_if, NS::What, Id) <- .eval(Truth, NS::What); .send(From, tell, Truth, Id).

@kqml_no_answer
-!kqml_received(From, askOne, NS::What, Id)[error(test_goal_failed)] <- .send(From, untell, NS::What, Id).

@kqml_not_served
-!kqml_received(From, Force, NS::What, Id)[error(Error), error_msg(Why)]
   <- .print("Communication error -- ", Error, ": ", Why); .kqml.decline(From, Force, NS::What, Id).
