+price(Item, Name, Price)[source(Who)] <- .send(Who, tell, noted(Item, Name, Price)).
+!list[source(Who)] <- .send(Who, achieve, restock([1, 2], shelf(top), Later)).
