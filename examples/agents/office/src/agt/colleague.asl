{ include("moving.asl") }

+?went(Room) <- !go(Room).

+!copy(What) <- .print("I copy the ", What).

+granted(What)[source(Who)] <- .print("I now believe, from ", Who, ", that the ", What, " is granted").

+!sign(What)[source(Who)] <- .print("I sign the ", What); kqml_s.send(private, Who, tell, signed(What)).

+notify(tell, _, News)[source(Who)] : credulous <- +News[source(Who)].

+notify(achieve, Absent, look_up(deadline))[source(Who)] : helpful
   <- .print(Absent, " is not here, so I look it up");
      kqml_s.send(private, Who, tell, deadline(friday)).

+notify(Performative, To, What)[source(Who)] <- .print("I overhear ", Who, " ", Performative, " ", To, ": ", What).
