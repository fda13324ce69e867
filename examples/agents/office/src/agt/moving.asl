// Keeps WhitePages in step with the body.

+starts_in(Room) : .my_name(Me) <- update_location(Me, Room).

+!go(Room) : .my_name(Me)
   <- vesna.walk(Room, _);
      .wait({ +movement(completed, destination_reached) });
      update_location(Me, Room).
