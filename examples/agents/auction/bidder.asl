// At the second price, bidding one's true value is best.
bid(Lot, Price) :- worth(Lot, Price).

!register.
+!register <- .df_register(bidder).

+won(Lot, Price) : worth(Lot, Value) <- .print("I gain ", Value - Price, " on the ", Lot).
