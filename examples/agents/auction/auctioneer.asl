+!sell(Lot)
   <- .wait(100);                                   // let the bidders register
      .df_search(bidder, Bidders);
      .send(Bidders, askOne, bid(Lot, _), Replies, 1000);
      .findall(offer(Price, Who), .member(bid(_, Price)[source(Who)], Replies), Offers);
      .sort(Offers, Rising);
      .reverse(Rising, [offer(_, Winner), offer(Second, _) | _]);
      .print(Lot, " goes to ", Winner, " for ", Second);
      .send(Winner, tell, won(Lot, Second)).

-!sell(Lot) <- .print(Lot, " stays unsold").
