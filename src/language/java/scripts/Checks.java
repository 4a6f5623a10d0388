/** Stands in for JUnit's assertions. */
public class Checks {

    public interface Code {
        void run() throws Throwable;
    }

    public static void fail() {
        throw new AssertionError();
    }

    public static void fail(String why) {
        throw new AssertionError(why);
    }

    public static <T extends Throwable> T assertThrows(Class<T> type, Code code) {
        try {
            code.run();
        } catch (Throwable thrown) {
            if (type.isInstance(thrown)) return type.cast(thrown);
            throw new AssertionError("Unexpected exception type thrown, " + differ(type.getName(), thrown.getClass().getName()), thrown);
        }
        throw new AssertionError("Expected " + type.getName() + " to be thrown, but nothing was thrown.");
    }

    public static void assertDoesNotThrow(Code code) {
        try {
            code.run();
        } catch (Throwable thrown) {
            throw new AssertionError("Unexpected exception thrown: " + thrown, thrown);
        }
    }

    /** JUnit's overloads widen primitives, which arrive here in boxes of their own. */
    private static boolean same(Object a, Object b) {
        if (isWhole(a) && isWhole(b)) return ((Number) a).longValue() == ((Number) b).longValue();
        if (isPrimitive(a) && isPrimitive(b)) return Double.compare(((Number) a).doubleValue(), ((Number) b).doubleValue()) == 0;
        return java.util.Objects.equals(a, b);
    }

    private static boolean isWhole(Object value) {
        return value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte;
    }

    private static boolean isPrimitive(Object value) {
        return isWhole(value) || value instanceof Double || value instanceof Float;
    }

    private static String differ(Object a, Object b) {
        return "expected: <" + a + "> but was: <" + b + ">";
    }
}
