package reproforge;

import java.io.*;
import java.lang.annotation.Annotation;
import java.lang.reflect.*;
import java.util.*;

/** Runs a snippet's class, and records how it ended. It keeps to Java 8. */
public final class Driver {
    private static final int MOST_BYTES = 50000;
    private static final long LINGER_MILLISECONDS = 3000;
    private static final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private static int openCell = -1;
    private static volatile boolean hasFailed;

    private static synchronized void record(String line) {
        String path = System.getenv("REPROFORGE_RECORD");
        if (path == null) return;
        try (OutputStream file = new FileOutputStream(path, true)) {
            file.write((line.replace("\r", "").replace('\n', '\037') + "\n").getBytes("UTF-8"));
        } catch (IOException unwritable) {
            unwritable.printStackTrace();
        }
    }

    /** Records what the open cell printed, and opens another unless the index is negative. */
    public static synchronized void cell(int index) {
        if (openCell >= 0) record("cell " + openCell + " " + new String(printed.toByteArray(), java.nio.charset.StandardCharsets.UTF_8));
        printed.reset();
        openCell = index;
        if (index >= 0) record("cell " + index + " ");
    }

    /** For an error that the snippet catches only to print it, or that ends a thread. */
    public static void caught(Throwable error) {
        failed("-", error);
    }

    private static void failed(String test, Throwable error) {
        hasFailed = true;
        StringWriter trace = new StringWriter();
        error.printStackTrace(new PrintWriter(trace));
        System.err.print(trace);
        record("thrown " + test + " " + trace.toString().substring(0, Math.min(MOST_BYTES, trace.getBuffer().length())));
    }

    private static void captureOutput() throws IOException {
        OutputStream real = new FileOutputStream(FileDescriptor.out);
        System.setOut(new PrintStream(new OutputStream() {
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            public void write(byte[] bytes, int from, int count) throws IOException {
                real.write(bytes, from, count);
                if (printed.size() < MOST_BYTES) printed.write(bytes, from, Math.min(count, MOST_BYTES));
            }
        }, true, "UTF-8"));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> cell(-1)));
    }

    private static void watch(long milliseconds) {
        new Timer(true).schedule(new TimerTask() {
            public void run() {
                for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
                    Throwable dump = new Throwable();
                    dump.setStackTrace(stack);
                    StringWriter trace = new StringWriter();
                    dump.printStackTrace(new PrintWriter(trace));
                    record("hang " + trace);
                }
                Runtime.getRuntime().halt(124);
            }
        }, milliseconds);
    }

    private static Object instanceOf(Class<?> type) throws ReflectiveOperationException {
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    /** Those of the class and its parents, the parents' first. Annotations go by their names, whatever JUnit it is. */
    private static List<Method> methods(Class<?> type, String annotations, String name) {
        if (type == Object.class || type.getName().startsWith("junit.")) return new ArrayList<>();
        List<Method> found = methods(type.getSuperclass(), annotations, name);
        Method[] own = type.getDeclaredMethods();
        Arrays.sort(own, Comparator.comparing(Method::getName));
        for (Method method : own) {
            if (annotation(method, annotations) != null || (method.getName().matches(name) && method.getAnnotations().length == 0)) {
                method.setAccessible(true);
                found.add(method);
            }
        }
        return found;
    }

    private static Annotation annotation(AnnotatedElement element, String names) {
        return Arrays.stream(element.getAnnotations()).filter(one -> one.annotationType().getSimpleName().matches(names)).findAny().orElse(null);
    }

    private static void runMain(Class<?> type, String[] arguments) throws ReflectiveOperationException {
        for (Method main : methods(type, "", "main")) {
            Object receiver = Modifier.isStatic(main.getModifiers()) ? null : instanceOf(type);
            main.invoke(receiver, main.getParameterCount() == 0 ? new Object[0] : new Object[] {arguments});
            return;
        }
        record("incomplete it only defines things, and runs none of them");
    }

    private static void runTests(Class<?> type) throws ReflectiveOperationException {
        List<Method> tests = methods(type, "\\w*Test", "");
        if (tests.isEmpty()) tests = methods(type, "", "test\\w*");
        List<AnnotatedElement> all = new ArrayList<>(Arrays.asList(type.getDeclaredFields()));
        all.add(type);
        if (all.stream().anyMatch(one -> annotation(one, "\\w*Rule|RunWith|\\w*Extension|ExtendWith|TempDir") != null)
                || tests.stream().anyMatch(test -> test.getParameterCount() > 0)) {
            record("incomplete its tests take parameters, rules or extensions");
            return;
        }
        record("tests " + tests.size());
        for (Method method : methods(type, "BeforeAll|BeforeClass", "")) method.invoke(null);
        for (Method test : tests) {
            try {
                Object instance = instanceOf(type);
                for (Method method : methods(type, "Before|BeforeEach|BeforeMethod", "setUp")) method.invoke(instance);
                runTest(test, instance);
                for (Method method : methods(type, "After|AfterEach|AfterMethod", "tearDown")) method.invoke(instance);
            } catch (InvocationTargetException thrown) {
                failed(test.getName(), thrown.getCause());
            }
        }
    }

    private static void runTest(Method test, Object instance) throws ReflectiveOperationException {
        Class<?> expected = null;
        Annotation mark = annotation(test, "Test");
        for (Method option : mark == null ? new Method[0] : mark.annotationType().getDeclaredMethods()) {
            if (option.getName().equals("expected")) expected = (Class<?>) option.invoke(mark);
        }
        try {
            test.invoke(instance);
        } catch (InvocationTargetException thrown) {
            if (expected != null && expected.isInstance(thrown.getCause())) return;
            throw thrown;
        }
        if (expected != null && !expected.getSimpleName().matches("None|Void")) {
            failed(test.getName(), new AssertionError("Expected exception: " + expected.getName()));
        }
    }

    public static void main(String[] words) throws Exception {
        captureOutput();
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> caught(error));
        Long hangAfter = Long.getLong("reproforge.hangAfter");
        if (hangAfter != null) watch(hangAfter);
        if (System.getProperty("reproforge.echo") != null) record("echo " + System.getProperty("reproforge.echo"));
        try {
            Class<?> type = Class.forName(words[0]);
            if (Boolean.getBoolean("reproforge.tests")) runTests(type);
            else runMain(type, Arrays.copyOfRange(words, 1, words.length));
        } catch (InvocationTargetException thrown) {
            caught(thrown.getCause());
        } catch (LinkageError | ReflectiveOperationException error) {
            caught(error);
        }
        cell(-1);
        // A pool that nobody shut down would keep the JVM for ever, but a thread may still be about to fail.
        long until = hangAfter == null ? System.currentTimeMillis() + LINGER_MILLISECONDS : Long.MAX_VALUE;
        boolean isWorking = false;
        for (Thread other : Thread.getAllStackTraces().keySet()) {
            if (other.isDaemon() || other == Thread.currentThread() || hasFailed) continue;
            other.join(Math.max(1, until - System.currentTimeMillis()));
            isWorking |= other.isAlive() && other.getState() != Thread.State.WAITING;
        }
        if (!hasFailed && !isWorking) record("end");
        System.exit(hasFailed ? 1 : 0);
    }
}
