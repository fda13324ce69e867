package folkmoot.protocol;

import java.util.Objects;

import io.sarl.lang.core.util.MutableOptional;

/** A parameter has one value, which never changes. */
public final class Bindings {

	private Bindings() {
	}

	/** Throws if the value contradicts the known one. Null is no value. */
	public static <T> void check(MutableOptional<T> known, T value, String name) {
		if (value != null && known.isPresent() && !Objects.deepEquals(known.get(), value)) {
			throw new IllegalStateException("Already bound: " + name);
		}
	}

	/** Checks the value, and says whether it is news. */
	public static <T> boolean isNew(MutableOptional<T> known, T value, String name) {
		check(known, value, name);
		return value != null && !known.isPresent();
	}

	public static void require(Object value, String name) {
		Objects.requireNonNull(value, "A value is needed for " + name);
	}
}
