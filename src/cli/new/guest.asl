// A plan has a trigger, perhaps a context after `:`, and the steps after `<-`.
+!drink(Drink)
   <- .send(waiter, askOne, price(Drink, _), price(Drink, Price));
      .print(Drink, " costs ", Price);
      .send(waiter, achieve, serve(Drink)).

+served(Drink)[source(Waiter)] <- .print("thank you for the ", Drink, ", ", Waiter).
