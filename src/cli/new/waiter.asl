+!serve(Drink)[source(Guest)] : price(Drink, _) <- .send(Guest, tell, served(Drink)).
