import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.LongUnaryOperator;

/**
 * Spends its time in each kind of frame, by calls that test_java.py knows. The test tells the JVM
 * to keep every method apart but those named inlined*, and to leave interpreted* uncompiled.
 */
public class Calls {
    static final String WORKER = "worker with a long name \u00e9\u4e2d\ud834\udd1e";
    static long sink;
    static final byte[] from = new byte[1 << 16], to = new byte[1 << 16];

    static long spin(long state, int rounds) {
        for (int i = 0; i < rounds; i++) state = state * 2654435761L ^ state >>> 7;
        return state;
    }

    static long inlinedInner(long state) {
        return spin(state, 300); // line: inlinedInner
    }

    static long inlinedOuter(long state) {
        state ^= 5;
        return inlinedInner(state); // line: inlinedOuter
    }

    static void inlining() {
        for (int i = 0; i < 500; i++) sink = inlinedOuter(i); // line: inlining
    }

    // These do so little that most samples fall in a prologue, an epilogue or a dispatch stub.
    interface Shape { long area(long side); }
    static class Line implements Shape { public long area(long side) { return 0; } }
    static class Square implements Shape { public long area(long side) { return side * side; } }
    static class Cube implements Shape { public long area(long side) { return tiny(side) * 6; } }
    static final Shape[] SHAPES = { new Line(), new Square(), new Cube() };

    static long tiny(long value) { return value + 1; }

    static long measure(int index) { return SHAPES[index % 3].area(index) + 1; }

    static void dispatching() {
        for (int i = 0; i < 30000; i++) sink = measure(i);
    }

    static long interpretedLeaf(long a, long b, long c) {
        long sum = a + b;
        return sum + c;
    }

    static long compiledMiddle(long value) { return interpretedLeaf(value, 2, 3) + 1; }

    static long interpretedCaller(long value) {
        value += 1;
        // The line table has a long form for a jump of eight lines or more, like this one.
        //
        //
        //
        //
        //
        //
        //
        return compiledMiddle(value); // line: interpretedCaller
    }

    static void adapting() {
        for (int i = 0; i < 5000; i++) sink = interpretedCaller(i);
    }

    static native long throughC(long state);

    static long fromC(long state) { return spin(state, 20000); }

    static void crossing() {
        for (int i = 0; i < 5; i++) sink = throughC(i);
    }

    static final LongUnaryOperator LAMBDA = state -> spin(state, 300);
    static MethodHandle handle;

    static long handled(long state) { return spin(state, 300); }

    static void hiding() throws Throwable {
        for (int i = 0; i < 300; i++) sink = LAMBDA.applyAsLong(i) + (long) handle.invokeExact(sink);
    }

    static void copy() { System.arraycopy(from, 0, to, 0, from.length); }

    static void copying() {
        for (int i = 0; i < 200; i++) copy();
    }

    static void fail() { throw new IllegalStateException(); }

    static void pass() { fail(); }

    static void throwing() {
        for (int i = 0; i < 100; i++) {
            try { pass(); } catch (IllegalStateException expected) { sink++; }
        }
    }

    // `held` is compiled for a Base with no subclass, and is deoptimised while it is on the stack.
    static class Base { long inlinedValue() { return 1; } }
    static class Late extends Base { long inlinedValue() { return 2; } }
    static Base base = new Base();

    static void invalidate(long milliseconds) throws Exception {
        if (milliseconds == 0) return;
        Class.forName("Calls$Late");
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) sink = spin(sink, 50000);
    }

    static void inlinedHolder(long milliseconds) throws Exception {
        invalidate(milliseconds); // line: inlinedHolder
    }

    static void held(long milliseconds) throws Exception {
        sink = base.inlinedValue();
        inlinedHolder(milliseconds);
    }

    static void interpretedPhases(long milliseconds) throws Throwable {
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) inlining();
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) dispatching();
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) adapting();
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) crossing();
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) hiding();
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) copying();
        for (long end = Work.deadline(milliseconds); Work.isBefore(end);) throwing();
        for (int i = 0; i < 30000; i++) held(0);
        held(milliseconds);
    }

    static class Worker extends Thread {
        final long milliseconds;

        Worker(long milliseconds) {
            super(WORKER);
            this.milliseconds = milliseconds;
        }

        @Override
        public void run() {
            try {
                interpretedPhases(milliseconds);
                Work.meet("done", "never");
                Thread.sleep(300); // lets the last samples be read
            } catch (Throwable error) {
                error.printStackTrace();
                System.exit(1);
            }
        }
    }

    /** Takes the path of the native library, and the milliseconds to spend in each phase. */
    public static void main(String[] arguments) throws Throwable {
        System.load(arguments[0]);
        handle = MethodHandles.lookup().findStatic(Calls.class, "handled",
                                                   MethodType.methodType(long.class, long.class));
        System.gc();
        Work.meet("ready", "go");
        new Worker(Long.parseLong(arguments[1])).start();
    }
}
