package folkmoot.protocol;

import io.sarl.lang.core.SpaceID;
import io.sarl.lang.core.SpaceSpecification;

/** Creates the spaces of one protocol. */
public abstract class AbstractProtocolSpaceSpecification implements SpaceSpecification<ProtocolSpace> {

	public abstract ProtocolRole[] getRoles();

	@Override
	public ProtocolSpace create(SpaceID id, Object... parameters) {
		return new ProtocolSpace(id, getRoles());
	}
}
