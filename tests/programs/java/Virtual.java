import java.lang.reflect.Method;

/** A virtual thread that works before and after it parks. Reflection lets JDK 17 compile it. */
public class Virtual {
    static volatile long sink;

    static void spin() {
        for (int i = 0; i < 60000000; i++) sink = i;
    }

    static void beforeParking() { spin(); }

    static void afterParking(int depth) throws InterruptedException {
        if (depth > 0) {
            afterParking(depth - 1);
            return;
        }
        Thread.sleep(10);
        // The verdict names the largest gap, and the JVM's start has one too.
        for (int i = 0; i < 10; i++) spin();
    }

    static void task() {
        beforeParking();
        try {
            afterParking(50);
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    public static void main(String[] arguments) throws Exception {
        Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        ((Thread) start.invoke(null, (Runnable) Virtual::task)).join();
        Thread.sleep(300);
    }
}
