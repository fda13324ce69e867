package folkmoot.protocol;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

import io.sarl.lang.core.Address;
import io.sarl.lang.core.Event;
import io.sarl.lang.core.EventListener;
import io.sarl.lang.core.Space;
import io.sarl.lang.core.SpaceID;
import org.eclipse.xtext.xbase.lib.Procedures.Procedure1;

/** One enactment of a protocol. A message goes to the players of its recipient roles, late ones included. */
public final class ProtocolSpace implements Space {

	private final SpaceID spaceID;

	private final Map<ProtocolRole, Set<EventListener>> players = new LinkedHashMap<>();

	private final Map<ProtocolRole, List<Event>> mail = new LinkedHashMap<>();

	private boolean ready;

	private boolean completed;

	public ProtocolSpace(SpaceID spaceID, ProtocolRole[] roles) {
		this.spaceID = spaceID;
		for (ProtocolRole role : roles) {
			this.players.put(role, new LinkedHashSet<>());
			this.mail.put(role, new ArrayList<>());
		}
	}

	public synchronized void register(EventListener player, ProtocolRole role) {
		Set<EventListener> peers = this.players.get(role);
		if (peers.size() >= role.getMaxCardinality()) {
			throw new IllegalStateException("The role " + role + " has all its players");
		}
		peers.add(player);
		if (this.ready) {
			player.receiveEvent(from(this.spaceID.getID(), new ProtocolReady()));
		} else if (this.players.keySet().stream().allMatch(this::hasEnoughPlayers)) {
			this.ready = true;
			broadcast(new ProtocolReady());
		}
		this.mail.get(role).forEach(player::receiveEvent);
		if (this.completed) {
			player.receiveEvent(from(this.spaceID.getID(), new ProtocolCompleted()));
		}
	}

	public synchronized void unregister(EventListener player, ProtocolRole role) {
		this.players.get(role).remove(player);
	}

	public synchronized void emit(UUID sender, Event message, ProtocolRole... recipients) {
		from(sender, message);
		for (ProtocolRole role : recipients) {
			this.mail.get(role).add(message);
			this.players.get(role).forEach(player -> player.receiveEvent(message));
		}
	}

	/** Tells every player, once, that all the outputs are bound. */
	public synchronized void complete() {
		if (!this.completed) {
			this.completed = true;
			broadcast(new ProtocolCompleted());
		}
	}

	@Override
	public SpaceID getSpaceID() {
		return this.spaceID;
	}

	@Override
	public boolean isPseudoEmpty(UUID id) {
		return everyone().stream().allMatch(player -> player.getID().equals(id));
	}

	@Override
	public int getNumberOfStrongParticipants() {
		return everyone().size();
	}

	@Override
	public int getNumberOfWeakParticipants() {
		return 0;
	}

	@Override
	public void forEachStrongParticipant(Procedure1<? super UUID> callback) {
		everyone().forEach(player -> callback.apply(player.getID()));
	}

	@Override
	public void forEachWeakParticipant(Procedure1<? super UUID> callback) {
		// Every player is a strong participant.
	}

	private boolean hasEnoughPlayers(ProtocolRole role) {
		return this.players.get(role).size() >= role.getMinCardinality();
	}

	private synchronized Set<EventListener> everyone() {
		Set<EventListener> everyone = new LinkedHashSet<>();
		this.players.values().forEach(everyone::addAll);
		return everyone;
	}

	private void broadcast(Event event) {
		from(this.spaceID.getID(), event);
		everyone().forEach(player -> player.receiveEvent(event));
	}

	private Event from(UUID sender, Event event) {
		event.setSource(new Address(this.spaceID, sender));
		return event;
	}
}
