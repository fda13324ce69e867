{ include("moving.asl") }

!day.
+!day <- !nobody_hears; !good_news; !helpful_bystander; !whole_room; !private_question.

+!nobody_hears
   <- !go(library);
      .print("1. In the empty library I ask Nils to copy the report");
      !say(public, nils, achieve, copy(report)).

+!good_news
   <- !summon(nils, lab);
      !go(lab);
      .print("2. In the lab I tell Nils that we have the grant");
      !say(public, nils, tell, granted(telescope)).

+!helpful_bystander
   <- !summon(nils, kitchen);
      .print("3. I ask Nils, who has left, to look up the deadline");
      !say(public, nils, achieve, look_up(deadline));
      .wait(deadline(Day)[source(Helper)]);
      .print("The deadline is on ", Day, ". Thank you, ", Helper).

+!whole_room
   <- .print("4. I ask the whole lab to sign the card");
      !say(public, all, achieve, sign(card));
      .setof(Who, signed(card)[source(Who)], Signers);
      .print("The card is signed by ", Signers).

+!private_question
   <- !summon(nils, lab);
      .print("5. I quietly ask Nils what he earns");
      kqml_s.send(private, nils, askOne, salary(_), salary(Amount), 1000);
      .print("Only I know that it is ", Amount).

+!say(Mode, To, Performative, What)
   <- kqml_s.send(Mode, To, Performative, What);
      vesna.says(Performative, To, What);
      .wait(1000).

// Plain .send is a phone call: it reaches any room, and nobody overhears it.
+!summon(Who, Room) <- .send(Who, askOne, went(Room), _).
