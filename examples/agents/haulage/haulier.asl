!open.
+!open <- .print("open for calls").

// A reply that quotes the message's id stays in its conversation, and keeps its topic.
+!kqml_received(Caller, cfp, haul(_, Tons), Id) : capacity(Most) & Tons <= Most & rate(Rate)
   <- .send(Caller, propose, Tons * Rate, Id).

+!kqml_received(Caller, cfp, _, Id) <- .send(Caller, refuse, too_heavy, Id).

+!kqml_received(Caller, accept_proposal, haul(Goods, Tons), Id)
   <- .print("I haul ", Tons, " tons of ", Goods, " for ", Caller);
      .send(Caller, tell, delivered(Goods, Tons), Id).

+!kqml_received(_, reject_proposal, _, _).
