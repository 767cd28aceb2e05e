/** Waits until `held` is compiled and the test is ready, then deoptimises it under a call. */
public class Deoptimised {
    static class Base { long value() { return 1; } }
    static class Late extends Base { long value() { return 2; } }
    static Base base = new Base();

    static void invalidate(boolean isTime) throws Exception {
        if (isTime) Class.forName("Deoptimised$Late");
    }

    static long held(boolean isTime) throws Exception {
        long value = base.value();
        invalidate(isTime);
        return value;
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 30000; i++) held(false);
        System.out.println("compiled");
        Work.meet("ready", "go");
        held(true);
        Work.meet("done", "never");
    }
}
