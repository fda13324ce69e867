package folkmoot.protocol;

import io.sarl.lang.core.Agent;
import io.sarl.lang.core.Behavior;
import io.sarl.lang.core.Capacity;
import io.sarl.lang.core.Skill;

/** A role of a protocol, and what an agent needs to play it. */
public interface ProtocolRole {

	Class<? extends Capacity> getProtocolCapacity();

	Skill getProtocolSkill(ProtocolSpace space);

	Behavior getProtocolBehavior(Agent agent);

	/** The protocol starts once every role has this many players. */
	default int getMinCardinality() {
		return 1;
	}

	int getMaxCardinality();
}
